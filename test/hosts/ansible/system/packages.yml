- hosts: all
  vars:
    shop: http://127.0.0.1:8099
    nothing: []
  tasks:
    - package_facts: { manager: auto }
    - apt: { name: "t-font-*, t-conf, t-app, t-old=1.0, t-pin=1.0", update_cache: yes }
      when: "'t-pin' not in ansible_facts.packages"
    - apt: { name: "{{ nothing }}" }
    - apt: { name: t-quiet, policy_rc_d: 101 }
    - apt: { deb: "{{ shop }}/main/t-loose_1.0_all.deb" }
    - apt: { name: t-daemon, state: latest, only_upgrade: yes }
    - apt: { name: t-conf, state: absent, purge: yes }
    - apt: { name: t-app, state: absent, autoremove: yes }
    - dpkg_selections: { name: t-pin, selection: hold }
    - apt: { upgrade: dist }
    - debconf:
        {
          name: t-app,
          question: "t-app/{{ item.0 }}",
          vtype: "{{ item.1 }}",
          value: "{{ item.2 }}",
        }
      loop: [[host, string, mail.example.com], [relay, boolean, yes]]

    - service_facts:
    - service: { name: t-quiet, state: reloaded }
      when: ansible_facts.services['t-quiet.service'].state != 'running'
    - systemd: { name: t-missing, masked: yes }
    - systemd: daemon_reload=yes

    - apt_key: { url: "{{ shop }}/key.asc" }
    - apt_key: { file: /run/test/key.asc, keyring: /etc/apt/keyrings/vendor.gpg }
    - apt_repository:
        {
          repo: "deb [signed-by=/run/test/key.asc]  copy:/run/test/main/.  ./",
          filename: vendor,
          update_cache: no,
        }
    - apt_repository: { repo: "deb-src file:/srv/b stable main", state: absent }
    - file: { path: /etc/yum.repos.d, state: directory }
    - yum_repository:
        name: "{{ item }}"
        file: vendor
        description: The {{ item }} packages
        baseurl: ["https://example.com/{{ item }}", https://example.org/el]
        gpgcheck: no
        enabled: "{{ item == 'stable' }}"
        exclude: a,b
        priority: 5
      loop: [stable, testing]
