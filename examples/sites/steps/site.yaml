params:
  site: null
  port: 80
  host: "{{ site }}.{{ domain }}"
steps:
  - name: config of {{ site }}
    file: { path: "{{ home }}/sites/{{ site }}.conf", template: site.conf.j2 }
    notify: [announce, a site changed]
handlers:
  - name: announce
    log: "{{ host }} is on port {{ port }}"
