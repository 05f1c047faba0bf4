# One node makes a CA and a join token, and every node installs them. The cluster keeps both,
# encrypted, so a node that joins later gets the same ones. All of it stays under `root`.
apiVersion: v1alpha
kind: Variable
metadata: { name: trust }
spec:
  computed:
    join_token: { command: openssl rand -hex 24, once: cluster, secret: true }
---
apiVersion: v1alpha
kind: TaskBook
metadata: { name: trust }
spec:
  target: { all: true }
  vars:
    root: /tmp/tend-trust
    home: "{{ root }}/{{ node.name }}"
  steps:
    - name: make the CA's key
      command: openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256
      once: cluster
      secret: true
      register: ca_key
    - name: make the CA's certificate
      command:
        run: openssl req -x509 -key /dev/stdin -subj /CN=fleet -days 3650
        stdin: "{{ ca_key.stdout }}"
      once: cluster
      register: ca_certificate

    - directory: { path: "{{ home }}" }
    - file: { path: "{{ home }}/ca.crt", content: "{{ ca_certificate.stdout }}\n" }
    # These two hold a secret, so they are made 0600, and their diffs do not show it.
    - file: { path: "{{ home }}/ca.key", content: "{{ ca_key.stdout }}\n" }
    - file: { path: "{{ home }}/join-token", content: "{{ join_token }}\n" }
