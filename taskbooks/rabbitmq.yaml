# One RabbitMQ broker with one account, of which nothing but AMQP under TLS can be reached.
params:
  username: null
  password: null
  address: "{{ node.address }}"
  port: 5671

steps:
  - name: check the params of RabbitMQ
    assert:
      that:
        - address is match("[\\da-fA-F:.]+\\Z") and port | string is match("\\d+\\Z")
        - username != "" and password != ""
      message: address is an IP address, port is a number, and the account has a name and a password

  - name: look for another RabbitMQ
    stat: { path: "{{ item }}" }
    loop: [/etc/rabbitmq/tend, /var/lib/rabbitmq/mnesia]
    register: rabbitmq_traces

  - name: check that RabbitMQ is new to this host
    assert:
      that: rabbitmq_traces.results[0].exists or not rabbitmq_traces.results[1].exists
      message: this host has a RabbitMQ that tend did not set up, whose queues would be left behind

  - name: openssl
    package: { name: openssl }

  - name: user rabbitmq
    user: { name: rabbitmq, system: true, home: /var/lib/rabbitmq, createHome: false }

  # All is in place before the package starts it, so it never has its guest or its open ports.
  - notify: restart rabbitmq
    vars: { stem: "/etc/rabbitmq/tend/{{ address }}" }
    steps:
      - name: folder of RabbitMQ's keys
        directory: { path: /etc/rabbitmq/tend, group: rabbitmq, mode: "0750" }

      - name: certificate of RabbitMQ
        command:
          run: >-
            openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 3650
            -subj /CN=rabbitmq -addext subjectAltName=IP:{{ address }}
            -keyout {{ stem }}.key -out {{ stem }}.crt
          creates: "{{ stem }}.crt"

      - name: key of RabbitMQ
        file: { path: "{{ stem }}.key", group: rabbitmq, mode: "0640" }

      - name: account of RabbitMQ
        file:
          path: /etc/rabbitmq/tend/definitions.json
          content: "{{ definitions | to_nice_json }}\n"
          group: rabbitmq
          mode: "0640"
        vars:
          definitions:
            vhosts: [{ name: / }]
            users:
              [{ name: "{{ username | string }}", password: "{{ password | string }}", tags: "" }]
            permissions:
              - { user: "{{ username | string }}", vhost: /, configure: .*, write: .*, read: .* }

      - name: settings of RabbitMQ
        file:
          path: /etc/rabbitmq/rabbitmq.conf
          content: |
            # Managed by tend.
            listeners.tcp = none
            listeners.ssl.default = {{ address }}:{{ port }}
            ssl_options.cacertfile = {{ stem }}.crt
            ssl_options.certfile = {{ stem }}.crt
            ssl_options.keyfile = {{ stem }}.key
            ssl_options.verify = verify_none
            distribution.listener.interface = 127.0.0.1
            load_definitions = /etc/rabbitmq/tend/definitions.json

      - name: environment of RabbitMQ
        file:
          path: /etc/rabbitmq/rabbitmq-env.conf
          content: |
            # Managed by tend.
            NODENAME=rabbit@localhost
            CTL_ERL_ARGS="-kernel inet_dist_use_interface {127,0,0,1}"
            export ERL_EPMD_ADDRESS=127.0.0.1

      - name: folder of the port mapper's settings
        directory: { path: /etc/systemd/system/epmd.socket.d }

      - name: the port mapper listens on loopback
        file:
          path: /etc/systemd/system/epmd.socket.d/tend.conf
          content: |
            # Managed by tend.
            [Socket]
            ListenStream=
            ListenStream=127.0.0.1:4369

  - name: rabbitmq-server
    package: { name: rabbitmq-server }
    register: rabbitmq_package

  - name: broker
    service: { name: rabbitmq-server, running: true, enabled: true }

  - flushHandlers: true

  - name: RabbitMQ listens
    waitFor: { host: "{{ address }}", port: "{{ port }}", timeout: 2m }

  - name: read the certificate of RabbitMQ
    read: { path: "/etc/rabbitmq/tend/{{ address }}.crt" }
    register: rabbitmq_certificate

  - name: how to reach RabbitMQ
    output:
      url: amqps://{{ "[" ~ address ~ "]" if ":" in address else address }}:{{ port }}
      ca: "{{ rabbitmq_certificate.content }}"

handlers:
  - name: restart rabbitmq
    service: { name: rabbitmq-server, action: restart }
    when: not (rabbitmq_package.changed | default(false))
