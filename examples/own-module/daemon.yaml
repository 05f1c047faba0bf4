# Two keys of a JSON file, managed by modules/jsonKey.mjs. All of it stays under `root`.
apiVersion: v1alpha
kind: TaskBook
metadata: { name: daemon }
spec:
  target: { all: true }
  vars:
    root: /tmp/tend-own-module
    home: "{{ root }}/{{ node.name }}"
  steps:
    - directory: { path: "{{ home }}" }
    - jsonKey: { path: "{{ home }}/daemon.json", key: log-driver, value: journald }
      notify: restart the daemon
    - jsonKey: { path: "{{ home }}/daemon.json", key: dns, value: [192.0.2.53] }
      notify: restart the daemon
  handlers:
    - name: restart the daemon
      log: A real daemon would restart here, once.
