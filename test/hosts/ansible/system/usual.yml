- hosts: all
  gather_facts: false
  vars:
    wanted: t-daemon,t-pin=1.0
    daemon_state: restarted
    people:
      - { name: ann, groups: "adm,staff", shell: /bin/bash, expires: 2000000000 }
      - { name: bob }
  tasks:
    - package_facts:
    - apt: update_cache=yes
    - package: { name: "{{ wanted }}", use: apt }
      when: "'t-daemon' not in ansible_facts.packages"
    - name: the list of packages is still the one from before
      apt: { name: [t-app], install_recommends: no }
      when: "'t-daemon' not in ansible_facts.packages"
    - name: it came as a dependency
      apt: name=t-lib
    - name: restart and disable
      systemd: { name: t-daemon, state: "{{ daemon_state }}", enabled: no, daemon_reload: yes }
      register: unit
    - service: { name: t-barred, state: started }
    - name: run once
      service: { name: t-once, state: started }

    - group: name=web system=yes
    - user: { name: web, generate_ssh_key: yes, ssh_key_type: ed25519 }
      register: account
    - user:
        name: "{{ item.name }}"
        groups: "{{ item.groups | default(omit) }}"
        shell: "{{ item.shell | default(omit) }}"
        expires: "{{ item.expires | default(omit) }}"
      loop: "{{ people }}"
    - getent: { database: passwd, key: ann }
    - authorized_key:
        {
          user: ann,
          key: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB ann@desk,
          key_options: no-pty,
        }

    - cron: { name: nightly report, minute: 5, hour: "*/2", job: "report > /dev/null", user: web }
    - cron: { name: MAILTO, env: yes, job: ops }
    - cron: { name: warm up, special_time: reboot, job: warm, user: web, cron_file: web }
    - sysctl: { name: net.ipv4.ip_forward, value: yes, sysctl_file: /etc/sysctl.d/50-web.conf }
    - apt_repository:
        { repo: "deb [signed-by=/run/test/key.asc] copy:/run/test/main/. ./", update_cache: no }

    - copy:
        dest: /etc/results
        content: |
          {{ unit.status.ActiveState }} {{ account.uid }} {{ account.group }} {{ account.home }}
          {{ account.ssh_public_key.split()[0] }} {{ getent_passwd.ann[4] }}
