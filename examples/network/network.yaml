apiVersion: v1alpha
kind: Network
metadata: { name: apps }
spec:
  target: { all: true }
  cidr: 10.42.0.0/16
  subnetPrefix: 26
  serviceCidr: 10.30.0.0/16
  tunnel: wireguard
---
# The Network waits until these are there.
apiVersion: v1alpha
kind: TaskBook
metadata: { name: network-programs }
spec:
  target: { all: true }
  steps:
    - package: { name: [iproute2, nftables, conntrack, wireguard-tools, wireguard-go, curl] }
