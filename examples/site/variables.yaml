apiVersion: v1alpha
kind: Variable
metadata: { name: site }
spec:
  values:
    root: /tmp/tend-site
    home: "{{ root }}/{{ node.name }}"
    # The nodes of a dev cluster share one machine, so each takes a port of its own.
    port: "{{ 8801 + (nodes | list).index(node.name) }}"
