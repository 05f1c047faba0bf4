apiVersion: v1alpha
kind: Beacon
metadata: { name: site }
spec:
  target: { all: true }
  every: 1s
  check: { http: "http://{{ node.address }}:{{ port }}/" }
  timeout: 3s
  failures: 3
  event: site/down
  # So that the Trigger tries again if a restart has not helped.
  repeat: true
---
apiVersion: v1alpha
kind: Trigger
metadata: { name: heal }
spec:
  event: site/down
  cooldown: 10s
  # These run on the node that raised the Event.
  steps:
    - include: restart.yaml
