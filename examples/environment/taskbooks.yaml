apiVersion: v1alpha
kind: TaskBook
metadata: { name: part-up }
spec:
  mode: manual
  target: { nodes: [n1] }
  vars: { path: "{{ folder }}/{{ resource.alias }}", settings: {} }
  steps:
    - directory: { path: "{{ path }}" }
    - file:
        path: "{{ path }}/settings.json"
        content: "{{ settings | combine({'size': size}) | to_nice_json }}\n"
    - output: { path: "{{ path }}" }
---
apiVersion: v1alpha
kind: TaskBook
metadata: { name: part-down }
spec:
  mode: manual
  target: { nodes: [n1] }
  steps:
    - directory: { path: "{{ folder }}/{{ resource.alias }}", state: absent, recursive: true }
