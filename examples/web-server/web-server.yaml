# Takes a bare Debian host to a hardened web server. It changes users, SSH and the firewall, so try
# it on throwaway hosts first:
#
#   sudo tend dev up --isolated --online
#   sudo tend apply -f examples/web-server --var admin_key="$(cat ~/.ssh/id_ed25519.pub)"
apiVersion: v1alpha
kind: TaskBook
metadata: { name: web-server }
spec:
  target: { all: true }
  vars: { domain: example.com }
  steps:
    - include: tend/base
      vars: { timezone: Etc/UTC }

    - include: tend/users
      vars:
        users: [{ name: ops, ssh_keys: "{{ admin_key }}", sudo: true }]

    - include: tend/ssh
      vars: { admin: ops, root_login: false }

    - include: tend/firewall
      vars: { tcp_ports: [80] }

    - name: pages
      directory: { path: "/var/www/{{ domain }}", source: site }

    - include: tend/nginx-site
      vars: { site: "{{ domain }}", default_site: true }

    - flushHandlers: true

    - name: the site answers
      http: http://127.0.0.1/
      register: page
      retry: { until: "'Set up by tend' in page.body", attempts: 20, every: 250ms }
