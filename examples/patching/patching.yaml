# Patches and reboots the web servers one at a time, and stops at the first that is not well after.
#
#   tend apply -f examples/patching
#   tend run patch-web
apiVersion: v1alpha
kind: NodeGroup
metadata: { name: web }
spec:
  selector: role=web
  maxDisrupted: 1
---
apiVersion: v1alpha
kind: TaskBook
metadata: { name: patch-web }
spec:
  target: { groups: [web] }
  mode: manual
  rollout:
    batches: [1]
    maxFailures: 0
  vars:
    web_services: [nginx]
  steps:
    - include: tend/patch
      vars: { services: "{{ web_services }}" }
