# What a control peer needs: the programs that fetch and verify Repositories, and a true clock.
params:
  sync_time: true

steps:
  - name: check the distribution
    assert:
      that: facts.os_family == "Debian"
      message: tend/role-control is for Debian and its relatives

  - when: sync_time | bool
    steps:
      # Installing one would remove any other.
      - name: look for a time daemon
        shell:
          run: dpkg-query --show --showformat='${db:Status-Status} ${Package} ${Provides}\n' | grep '^installed .* time-daemon' || true
          readOnly: true
        register: tend_time_daemon
      - name: time daemon
        package: { name: systemd-timesyncd }
        when: tend_time_daemon.stdout == "" or "systemd-timesyncd" in tend_time_daemon.stdout

  - name: programs for Repositories
    package: { name: [ca-certificates, git, gnupg, openssh-client] }
