# tend dev up && tend apply -f examples/functions
# tend function invoke greet --path /greet/world
apiVersion: v1alpha
kind: Function
metadata: { name: greet }
spec:
  runtime: node
  source: greet.ts
  routes: [{ path: /greet/:name, methods: [GET] }]
---
apiVersion: v1alpha
kind: Function
metadata: { name: words }
spec: { runtime: python, source: words, path: /words }
---
# It is at no path, so only the Trigger, the CronJob and `tend function invoke` call it.
apiVersion: v1alpha
kind: Function
metadata: { name: note }
spec: { runtime: node, source: note.mjs }
---
apiVersion: v1alpha
kind: Trigger
metadata: { name: note-orders }
spec: { event: order/*, function: note }
---
apiVersion: v1alpha
kind: CronJob
metadata: { name: note-the-hour }
spec: { schedule: "@hourly", function: note }
