# An SSH server that takes only keys, once it is sure that the operator has one.
params:
  admin: null
  allow_users: []
  root_login: true
  password_login: false
  check_admin_key: true

steps:
  - name: check who may log in
    assert:
      that:
        - allow_users is not string
        - ([admin] + allow_users) | reject("match", "[\\w.@*?:/-]+\\Z") | list == []
      message: admin is a user's name, and allow_users a list of names or of sshd's patterns

  - when: check_admin_key | bool and (admin == "root" or not password_login | bool)
    vars:
      refusal: SSH is left as it is, since {{ admin }} could not log in with a key
      key_file: "{{ tend_admin.home }}/.ssh/authorized_keys"
    steps:
      - name: look up {{ admin }}
        getent: { database: passwd, key: "{{ admin }}" }
        register: tend_admin
      - name: "{{ admin }} has a shell"
        assert:
          that: tend_admin.exists and tend_admin.shell | basename not in ["nologin", "false"]
          message: "{{ refusal }}: there is no such user, or it has no login shell"

      - name: look at the way to {{ admin }}'s keys
        stat: { path: "{{ item }}", follow: true }
        loop: ["{{ tend_admin.home }}", "{{ key_file | dirname }}", "{{ key_file }}"]
        register: tend_admin_paths
      - name: sshd trusts {{ admin }}'s keys
        assert:
          that:
            - paths | map(attribute="exists") is all
            - paths | map(attribute="pw_name") | difference([admin, "root"]) == []
            - paths | selectattr("woth") | list == []
            - paths | selectattr("wgrp") | rejectattr("gr_name", "eq", admin) | list == []
          message: "{{ refusal }}: {{ key_file }} is missing, or others could change it"
        vars: { paths: "{{ tend_admin_paths.results }}" }

      - name: read {{ admin }}'s keys
        read: "{{ key_file }}"
        register: tend_admin_keys
      # Cloud images give root a key whose only use is to print "Please log in as...".
      - name: "{{ admin }} has a key"
        assert:
          that: tend_admin_keys.lines | select("match", usable) | list != []
          message: "{{ refusal }}: {{ key_file }} holds no key that opens a shell"
        vars: { usable: '(?!\s*#)(?!.*command=").*(ssh-ed25519|ssh-rsa|ecdsa-sha2)\S*\s+AAAA' }

  - name: OpenSSH
    package: { name: openssh-server }

  - name: read sshd_config
    read: /etc/ssh/sshd_config
    register: tend_sshd_config
  - name: sshd_config lets the settings take effect
    assert:
      that: tend_sshd_config.lines | select("match", rivals) | first | default("") is search(folder)
      message: '/etc/ssh/sshd_config must start with "Include /etc/ssh/sshd_config.d/*.conf"'
    vars:
      rivals: (?i)\s*(include|match|permit|pubkeyauth|passwordauth|kbdinteractive|challengeresponse)
      folder: sshd_config\.d/\*

  # Before its settings, as sshd cannot check them until its service has made /run/sshd.
  - name: SSH server
    service: { name: ssh, running: true, enabled: true }

  - validate: /usr/sbin/sshd -t
    notify: reload sshd
    steps:
      # sshd keeps the first value that it reads, so this name sorts before those of other files.
      - name: SSH settings
        file:
          path: /etc/ssh/sshd_config.d/00-tend.conf
          content: |
            # Managed by tend.
            PubkeyAuthentication yes
            PasswordAuthentication {{ "yes" if password_login | bool else "no" }}
            KbdInteractiveAuthentication no
            PermitEmptyPasswords no
            PermitRootLogin {{ "prohibit-password" if root_login | bool or admin == "root" else "no" }}
            LoginGraceTime 30
            X11Forwarding no
            LogLevel VERBOSE
            {% if allow_users %}
            AllowUsers {{ ([admin] + allow_users) | unique | join(" ") }}
            {% endif %}

handlers:
  - name: reload sshd
    service: { name: ssh, action: reload }
