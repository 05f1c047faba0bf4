# Upgrades packages, and reboots if that calls for it, on one node at a time.
params:
  upgrade: all
  reboot: if_required
  reboot_timeout: 10m
  services: []
  at_once: 1

steps:
  - name: check the params
    assert:
      that:
        - upgrade in ["all", "security"]
        - reboot in ["if_required", "always", "never"]
      message: upgrade is all or security, and reboot is if_required, always or never

  - name: patch
    serial: "{{ at_once }}"
    steps:
      - name: upgrade packages
        package: { upgrade: "{{ upgrade }}" }
      - name: reboot
        reboot: { ifRequired: "{{ reboot == 'if_required' }}", timeout: "{{ reboot_timeout }}" }
        when: reboot != "never"
      - name: "{{ item }} runs"
        command: { run: "systemctl is-active -- {{ item }}", readOnly: true }
        retry: { attempts: 30, every: 2s }
        loop: "{{ services }}"
