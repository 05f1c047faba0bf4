# Two versions of one Service. The first has all the traffic, until `tend deploy hello@2.0`.
apiVersion: v1alpha
kind: Component
metadata: { name: hello-1 }
spec:
  service: hello
  version: "1.0"
  command: [node, server.mjs]
  files: [server.mjs]
  env: { GREETING: Hello }
  memory: 128Mi
  readiness: { path: /healthz }
---
apiVersion: v1alpha
kind: Component
metadata: { name: hello-2 }
spec:
  service: hello
  version: "2.0"
  command: [node, server.mjs]
  files: [server.mjs]
  env: { GREETING: Good day }
  memory: 128Mi
  readiness: { path: /healthz }
---
apiVersion: v1alpha
kind: Service
metadata: { name: hello }
spec:
  domain: shop
  path: /hello
  placement: { region: eu }
  traffic: { "1.0": 100 }
  scale: { min: 2, max: 10 }
