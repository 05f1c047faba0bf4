# A proxy's config for several sites, which changes whole or not at all. All of it stays under `root`.
apiVersion: v1alpha
kind: TaskBook
metadata: { name: sites }
spec:
  target: { all: true }
  vars:
    root: /tmp/tend-sites
    home: "{{ root }}/{{ node.name }}"
  steps:
    - assert:
        that: sites | map(attribute="port") | unique | length == sites | length
        message: Two sites share a port.
    - loadVars: "{{ 'Debian' if facts.os_family == 'Debian' else 'other' }}.yaml"
    - directory: { path: "{{ home }}/sites" }
    - validate: grep -rq listen {{ home }}/sites
      tags: config
      steps:
        - include: site.yaml
          loop: "{{ sites }}"
          vars: { site: "{{ item.name }}", port: "{{ item.port }}" }
  handlers:
    - name: reload the proxy
      listen: a site changed
      log: A real proxy would reload here, once.
