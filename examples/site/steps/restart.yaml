# With root, a unit and `service: {name: site, action: restart}` would do all this.
- name: find the old server
  process: { pidFile: "{{ home }}/server.pid", match: "server\\.mjs", min: 0 }
  register: old
- name: end it
  shell: kill -9 {{ item }}
  loop: "{{ old.pids }}"
- name: wait for its port
  waitFor: { port: "{{ port }}", host: "{{ node.address }}", state: absent, timeout: 10s }
- name: start the server
  shell:
    run: node server.mjs {{ node.address }} {{ port }} >> server.log 2>&1 &
    cwd: "{{ home }}"
- name: wait for it
  waitFor: { port: "{{ port }}", host: "{{ node.address }}", timeout: 30s }
