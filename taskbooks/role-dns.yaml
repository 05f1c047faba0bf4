# What a DNS node needs: port 53 on its own address, and room for a burst of queries.
params:
  address: "{{ node.address }}"
  buffer_bytes: 4194304

steps:
  - name: iproute2
    package: { name: iproute2 }

  - name: check that port 53 is free
    shell:
      run: |
        sockets=$(ss -Hlnptu "sport = :53") || exit
        for pid in $(echo "$sockets" | grep -F -e " $ADDRESS:53 " -e " [$ADDRESS]:53 " \
          -e " 0.0.0.0:53 " -e " *:53 " | grep -o 'pid=[0-9]*' | cut -d= -f2); do
          grep -qzE '(^|/)tend(\.cjs)?( |$)' "/proc/$pid/cmdline" && continue
          echo "$(cat "/proc/$pid/comm") (process $pid) holds port 53: stop it, or bind it to loopback" >&2
          exit 1
        done
      env: { ADDRESS: "{{ address }}" }
      readOnly: true

  - loop: [net.core.rmem_max, net.core.wmem_max]
    steps:
      - name: read {{ item }}
        command: { argv: [cat, "/proc/sys/{{ item | replace('.', '/') }}"], readOnly: true }
        register: tend_kernel_limit
        # In a container, the kernel may not show it.
        failedWhen: false
      - name: kernel setting {{ item }}
        sysctl:
          name: "{{ item }}"
          value: "{{ [tend_kernel_limit.stdout | int, buffer_bytes | int] | max }}"
          optional: true
