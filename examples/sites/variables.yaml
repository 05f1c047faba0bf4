apiVersion: v1alpha
kind: ClusterVariable
metadata: { name: company }
spec:
  values: { domain: example.com }
  computed:
    open_files: { shell: ulimit -n, value: "{{ result.stdout | int }}", refresh: 1h }
---
apiVersion: v1alpha
kind: ClusterVariablesBinding
metadata: { name: company }
spec: { variables: [company], namespaces: [default] }
---
apiVersion: v1alpha
kind: Variable
metadata: { name: sites }
spec:
  values:
    sites:
      - { name: shop, port: 8081 }
      - { name: blog, port: 8082 }
