apiVersion: v1alpha
kind: Variable
metadata: { name: hello }
spec:
  values: { port: 8080, greeting: "Hello from {{ node.name }}" }
---
apiVersion: v1alpha
kind: NodeGroup
metadata: { name: canaries }
spec: { selector: tier=canary }
---
# The narrower target wins.
apiVersion: v1alpha
kind: Variable
metadata: { name: hello-canaries }
spec:
  target: { groups: [canaries] }
  values: { greeting: "Tweet from {{ node.name }}" }
