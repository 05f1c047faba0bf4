# Gives every node a folder with a templated config file. All of it stays under `root`.
apiVersion: v1alpha
kind: TaskBook
metadata: { name: hello }
spec:
  target: { all: true }
  vars:
    root: /tmp/tend-hello
    home: "{{ root }}/{{ node.name }}"
  steps:
    - name: folder
      directory: { path: "{{ home }}", mode: "0755" }
    - name: config
      file: { path: "{{ home }}/site.conf", template: site.conf.j2, mode: "0644" }
      notify: reload
    - name: peer list
      line: { path: "{{ home }}/peers", line: "{{ peer }}", create: true }
      loop: "{{ nodes | list }}"
      as: peer
      when: peer != node.name
    - name: current link
      link: { path: "{{ home }}/current", target: site.conf }
  handlers:
    - name: reload
      shell: date >> {{ home }}/reloads.log
