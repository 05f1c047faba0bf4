# An Environment whose Resources are folders, so that it can be tried on any dev cluster:
#
#   tend apply -f examples/environment
#   tend env up staging
#   tend graph staging
#   tend env create pr-7 --from staging --var size=large
apiVersion: v1alpha
kind: Environment
metadata: { name: staging }
spec:
  description: Shop staging
  tags: [shop]
  vars:
    size: small
    root: /tmp/tend-example
    folder: "{{ root }}/{{ environment.name }}"
  entrypoints: ["https://{{ environment.name }}.example.com"]
  expires: 7d
  discover:
    target: { nodes: [n1] }
    every: 1m
    steps:
      - shell: { run: "ls {{ folder }} 2>/dev/null || true", readOnly: true }
        register: listing
      - output: { found: "{{ listing.stdout_lines }}" }
---
apiVersion: v1alpha
kind: Resource
metadata: { name: db }
spec:
  environment: staging
  description: Orders database
  provision: { taskBook: part-up }
  destroy: { taskBook: part-down }
---
apiVersion: v1alpha
kind: Resource
metadata: { name: cache }
spec:
  environment: staging
  description: Session cache
  provision: { taskBook: part-up }
  destroy: { taskBook: part-down }
---
apiVersion: v1alpha
kind: Resource
metadata: { name: api }
spec:
  environment: staging
  description: Order API
  dependsOn: [db, cache, { external: payments }]
  provision:
    taskBook: part-up
    vars:
      settings: { database: "{{ outputs.db.path }}", sessions: "{{ outputs.cache.path }}" }
  destroy: { taskBook: part-down }
