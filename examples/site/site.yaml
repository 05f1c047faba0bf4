# Deploys the pages and their server. README.md says how to try it.
apiVersion: v1alpha
kind: TaskBook
metadata: { name: site }
spec:
  target: { all: true }
  steps:
    - name: pages
      directory: { path: "{{ home }}/www", source: www, purge: true }
    - name: server
      file: { path: "{{ home }}/server.mjs", source: server.mjs }
      notify: restart
    - name: listening
      port: { port: "{{ port }}", host: "{{ node.address }}" }
      failedWhen: false
      changedWhen: not result.open
      notify: restart
  handlers:
    - name: restart
      include: restart.yaml
