# What a work node needs to run containers, and to put them on a Network.
params:
  runtime: crun
  images: false
  networks: true

steps:
  - name: check the runtime
    assert:
      that: runtime in ["crun", "runc"]
      message: runtime is crun or runc

  - name: check the distribution
    assert:
      that: facts.os_family == "Debian"
      message: tend/role-work is for Debian and its relatives

  - name: look for WireGuard in the kernel
    shell:
      run: test -d /sys/module/wireguard || /sbin/modinfo wireguard > /dev/null 2>&1 || echo missing
      readOnly: true
    register: tend_kernel_wireguard

  - name: container runtime and seccomp profile
    package: { name: ["{{ runtime }}", golang-github-containers-common] }

  - name: programs for images
    package: { name: [catatonit, podman] }
    when: images | bool

  - when: networks | bool
    steps:
      - name: programs for Networks
        package: { name: [conntrack, iproute2, nftables, wireguard-tools] }
      - name: WireGuard outside the kernel
        package: { name: wireguard-go }
        when: tend_kernel_wireguard.stdout == "missing"
