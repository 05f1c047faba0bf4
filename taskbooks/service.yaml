# A program of your own as a systemd service, confined and under an account of its own.
params:
  service: null
  command: null
  description: "{{ service }}"
  user: "{{ service }}"
  environment: {}
  sandbox: true
  writable: []

steps:
  - name: check the names of {{ service }}
    assert:
      that:
        - service is match("\\w[\\w-]*\\Z")
        - description is not search("[\\n\\r\\\\]")
        - environment is mapping and environment | reject("match", "[A-Za-z_]\\w*\\Z") | list == []
      message: >-
        service is a name without a suffix, description is one line without a backslash, and
        environment maps names such as PORT to values

  - name: check the command of {{ service }}
    assert:
      that: command is sequence and command is not string and command | length > 0
      message: command is a list of the program and its arguments

  - name: user {{ user }}
    user: { name: "{{ user }}", system: true, createHome: false }

  - validate: systemd-analyze verify /etc/systemd/system/{{ service }}.service
    notify: restart service
    steps:
      # Not in the unit, whose settings systemd shows to every user.
      - name: environment of {{ service }}
        file:
          path: /etc/default/{{ service }}.env
          mode: "0600"
          content: |
            # Managed by tend.
            {% for name, value in environment.items() %}
            {{ name }}="{{ value | string | regex_replace('(["\\])', '\\\1') }}"
            {% endfor %}

      - name: unit of {{ service }}
        file:
          path: /etc/systemd/system/{{ service }}.service
          content: |
            {% macro words(values) -%}
            {{ values | map("string") | map("to_json", ensure_ascii=false) | join(" ") | replace("%", "%%") }}
            {%- endmacro %}
            # Managed by tend.
            [Unit]
            Description={{ description | replace("%", "%%") }}
            Wants=network-online.target
            After=network-online.target

            [Service]
            Type=exec
            ExecStart={{ words(command) | replace("$", "$$") }}
            User={{ user }}
            EnvironmentFile=/etc/default/{{ service }}.env
            StateDirectory={{ service }}
            StateDirectoryMode=0750
            WorkingDirectory=/var/lib/{{ service }}
            Restart=always
            RestartSec=2
            {% if sandbox | bool %}
            NoNewPrivileges=yes
            PrivateDevices=yes
            PrivateTmp=yes
            ProtectControlGroups=yes
            ProtectHome=yes
            ProtectKernelModules=yes
            ProtectKernelTunables=yes
            ProtectSystem=strict
            ReadWritePaths={{ words([writable] | flatten) }}
            {% endif %}

            [Install]
            WantedBy=multi-user.target

  - name: service {{ service }}
    service: { name: "{{ service }}", running: true, enabled: true }

handlers:
  - name: restart service
    service: { name: "{{ service }}", action: restart }
