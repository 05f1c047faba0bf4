- hosts: all
  vars:
    rules:
      - { port: 22, source: 10.0.0.0/8 }
      - { port: 443 }
  tasks:
    - ping:
    - setup: { gather_subset: min }
    - hostname: name=web-1
    - timezone: name=Asia/Tokyo
    - locale_gen: name=en_GB.UTF-8
    - alternatives:
        {
          name: sleeper,
          link: /usr/local/bin/sleeper,
          path: "{{ item.0 }}",
          priority: "{{ item.1 }}",
          state: "{{ item.2 }}",
        }
      loop: [[/usr/bin/true, 90, present], [/usr/bin/sleep, 10, selected]]
    - pam_limits: { domain: "*", limit_type: hard, limit_item: core, value: 0, comment: no dumps }
    - pam_limits:
        {
          domain: web,
          limit_type: "-",
          limit_item: nofile,
          value: 4096,
          dest: /etc/security/limits.d/web.conf,
        }
    - mount: { path: /srv/ram, src: tmpfs, fstype: tmpfs, opts: "size=1m,nosuid", state: mounted }
    - mount:
        {
          path: /srv/later,
          src: LABEL=later,
          fstype: ext4,
          opts: noatime,
          boot: no,
          passno: 2,
          state: present,
        }
    - mount: { path: none, src: /swapfile, fstype: swap, opts: sw, state: present }

    - cron: { name: adopted, minute: 0, hour: 1, job: by-hand }
    - cron: { name: old, state: absent }
    - cron: { name: resting, weekday: mon, job: rest, disabled: yes }
    - cron: { name: PATH, env: yes, value: /bin }
    - cron: { name: SHELL, env: yes, value: /bin/bash, insertafter: PATH }

    - user:
        {
          name: svc,
          system: yes,
          create_home: no,
          shell: /usr/sbin/nologin,
          password: "*",
          password_expire_max: 60,
        }
    - user: { name: app, uid: 2345, home: /srv/app, groups: adm, append: yes, comment: The app }
    - user: { name: games, state: absent, force: yes }
    - getent: { database: group, key: nobody-here, fail_key: no }
    - getent: { database: passwd, key: nobody-here }
      register: looked
      ignore_errors: yes
    - authorized_key:
        {
          user: app,
          key: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB one,
          path: /srv/keys/app,
        }
    - known_hosts:
        {
          name: git.example.com,
          key: git.example.com ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgIC,
          path: /etc/ssh/ssh_known_hosts,
        }
    - openssh_keypair: { path: /etc/ssh/id_backup, type: ecdsa, size: 384 }
      register: pair

    - iptables:
        chain: INPUT
        protocol: tcp
        source: "{{ item.source | default(omit) }}"
        destination_port: "{{ item.port }}"
        ctstate: [NEW, ESTABLISHED]
        jump: ACCEPT
        comment: port {{ item.port }}
      loop: "{{ rules }}"
    - iptables:
        {
          chain: INPUT,
          in_interface: "!lo",
          protocol: udp,
          destination_ports: [53, 123],
          reject_with: icmp-port-unreachable,
          action: insert,
        }
    - iptables: { chain: OURS, chain_management: yes, jump: RETURN, ip_version: ipv6 }
    - iptables: { chain: FORWARD, policy: DROP }

    - copy:
        dest: /etc/results
        content: "{{ getent_group }} {{ looked is failed }} {{ pair.public_key.split()[0] }}\n"
