# Two Zones of one Region, on the nodes of `tend dev up`.
apiVersion: v1alpha
kind: Region
metadata: { name: eu }
spec: { dnsName: eu.multi.example.net }
---
apiVersion: v1alpha
kind: Zone
metadata: { name: fra, displayName: aws/eu-central-1a }
spec:
  provider: aws
  region: eu
  target: { nodes: [n1, n2] }
  cost: { compute: 1.0, memory: 0.4 }
  ranges: [192.0.2.0/24]
---
apiVersion: v1alpha
kind: Zone
metadata: { name: hel, displayName: hetzner/hel1 }
spec:
  provider: hetzner
  region: eu
  target: { nodes: [n3] }
  cost: { compute: 0.6, memory: 0.5 }
  ranges: [198.51.100.0/24, "2001:db8::/32"]
---
apiVersion: v1alpha
kind: Domain
metadata: { name: shop }
spec: { host: shop.example.com, namespace: default }
