# What every Debian host needs: a name, a clock, updates and a careful kernel.
params:
  hostname: ""
  timezone: ""
  packages: []
  automatic_updates: true
  harden_kernel: true
  sysctls: {}

steps:
  - name: check the distribution
    assert:
      that: facts.os_family == "Debian"
      message: tend/base is for Debian and its relatives

  - when: hostname != ""
    steps:
      - name: host name
        hostname: "{{ hostname }}"
      # sudo and others are slow on a host that cannot look itself up.
      - name: host name in /etc/hosts
        line:
          path: /etc/hosts
          match: ^127\.0\.1\.1\s
          line: "127.0.1.1 {{ [hostname, hostname.split('.')[0]] | unique | join(' ') }}"

  - name: time zone
    timezone: "{{ timezone }}"
    when: timezone != ""

  - name: kernel setting {{ item.key }}
    sysctl:
      name: "{{ item.key }}"
      value: "{{ item.value }}"
      # A container, or a kernel without IPv6, lacks some of the hardening's keys.
      optional: "{{ item.key not in sysctls }}"
    loop: "{{ (hardening if harden_kernel | bool else {}) | combine(sysctls) | dict2items }}"
    vars:
      hardening:
        fs.protected_hardlinks: 1
        fs.protected_symlinks: 1
        kernel.dmesg_restrict: 1
        kernel.kptr_restrict: 1
        net.ipv4.conf.all.accept_redirects: 0
        net.ipv4.conf.all.accept_source_route: 0
        net.ipv4.conf.default.accept_redirects: 0
        net.ipv4.conf.default.accept_source_route: 0
        net.ipv4.tcp_syncookies: 1

  - name: base packages
    package: { name: "{{ packages }}" }
    when: packages | length > 0

  - when: automatic_updates | bool
    steps:
      - name: unattended-upgrades
        package: { name: unattended-upgrades }
      - name: daily updates
        file:
          path: /etc/apt/apt.conf.d/21tend-automatic-updates
          content: |
            // Managed by tend.
            APT::Periodic::Update-Package-Lists "1";
            APT::Periodic::Unattended-Upgrade "1";
      - name: "{{ item }}"
        service: { name: "{{ item }}", running: true, enabled: true }
        loop: [apt-daily.timer, apt-daily-upgrade.timer]
