# A Consul server, with ACLs on, all its traffic encrypted, and its API on loopback alone.
params:
  token: null
  gossip_key: null
  servers: ["{{ node.address }}"]
  datacenter: dc1
  program: ""
  url: ""
  checksum: ""
  package: consul

steps:
  - name: check the params of Consul
    assert:
      that:
        - token is match("[\\w-]{16,}\\Z") and gossip_key is match("[!-~]{32}\\Z")
        - datacenter is match("[a-z0-9_-]+\\Z")
        - servers is sequence and servers is not string and node.address in servers
        - (url == "") == (checksum == "") and not (url and program)
      message: >-
        token has 16 or more letters and digits, gossip_key 32 characters, datacenter is a name in
        lower case, servers lists the address of each server, and url goes with checksum and without program

  - name: download Consul
    when: url != ""
    vars: { release: "/opt/consul/{{ checksum[-16:] }}" }
    steps:
      - directory: { path: /opt/consul }
      - download: { url: "{{ url }}", checksum: "{{ checksum }}", path: "{{ release }}.archive" }
      - archive: { from: "{{ release }}.archive", path: "{{ release }}" }
      - set: { consul_program: "{{ release }}/consul" }

  - name: find Consul
    when: url == ""
    steps:
      - name: look for Consul
        stat: { path: "{{ program or '/usr/local/bin/consul' }}" }
        register: consul_present
      - name: check the program of Consul
        assert:
          that: consul_present.exists or program == ""
          message: there is no {{ program }}
      - when: not consul_present.exists
        steps:
          - package: { name: "{{ package }}" }
        rescue:
          - fail: >-
              Consul is not in /usr/local/bin, and its package cannot be installed ({{ failure.msg }}).
              Give url and checksum, or program
      - set:
          consul_program: >-
            {{ program or ("/usr/local/bin/consul" if consul_present.exists else "/usr/bin/consul") }}

  - name: version of Consul
    command: { argv: ["{{ consul_program }}", version], readOnly: true }
    register: consul_version

  # The CA's key is thrown away, so no other host can ever pass for a server.
  - name: certificate of Consul's servers
    once: cluster
    secret: true
    register: consul_pems
    shell: |
      set -e
      folder=$(mktemp -d)
      trap 'rm -rf "$folder"' EXIT
      cd "$folder"
      {{ consul_program }} tls ca create -days=3650 > /dev/null
      {{ consul_program }} tls cert create -server -days=3650 -dc={{ datacenter }} > /dev/null
      cat consul-agent-ca.pem
      echo @
      cat ./*-server-consul-0.pem ./*-server-consul-0-key.pem

  - name: user consul
    user: { name: consul, system: true, createHome: false }

  - name: folder of Consul's settings
    directory: { path: /etc/consul.d }

  - notify: restart consul
    steps:
      - name: "{{ item }} of Consul"
        loop: [ca.pem, server.pem]
        file:
          path: /etc/consul.d/{{ item }}
          content: "{{ consul_pems.stdout.split('@')[0 if item == 'ca.pem' else 1] | trim }}\n"
          owner: consul
          mode: "0400"

      - name: settings of Consul
        file:
          path: /etc/consul.d/tend.json
          content: "{{ settings | to_nice_json }}\n"
          owner: consul
          mode: "0400"
        vars:
          release: '{{ consul_version.stdout | regex_search("[0-9]+[.][0-9]+") }}'
          closed: { dns: -1, serf_wan: -1, grpc: -1 }
          settings:
            server: true
            datacenter: "{{ datacenter }}"
            node_name: "{{ node.name }}"
            data_dir: /var/lib/consul
            bind_addr: "{{ node.address }}"
            client_addr: 127.0.0.1
            ports: "{{ closed | combine({'grpc_tls': -1} if release is version('1.14', '>=') else {}) }}"
            bootstrap_expect: "{{ servers | length }}"
            retry_join: "{{ servers | reject('equalto', node.address) | list }}"
            encrypt: "{{ gossip_key | b64encode }}"
            ca_file: /etc/consul.d/ca.pem
            cert_file: /etc/consul.d/server.pem
            key_file: /etc/consul.d/server.pem
            verify_incoming: true
            verify_outgoing: true
            verify_server_hostname: true
            disable_update_check: true
            disable_host_node_id: true
            performance: { raft_multiplier: 1 }
            acl:
              enabled: true
              default_policy: deny
              tokens: >-
                {{ {'initial_management' if release is version('1.11', '>=') else 'master': token,
                'agent': token} }}

  - include: tend/service
    vars:
      service: consul
      description: Consul server
      command: ["{{ consul_program }}", agent, -config-file=/etc/consul.d/tend.json]

  - flushHandlers: true

  - name: Consul has a leader, and takes the token
    http:
      url: http://127.0.0.1:8500/v1/acl/token/self
      headers: { X-Consul-Token: "{{ token }}" }
    retry: { attempts: 240, every: 500ms }

handlers:
  - name: restart consul
    service: { name: consul, action: restart }
