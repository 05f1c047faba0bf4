# What an ingress node needs: its ports to itself, and a kernel that takes many connections.
params:
  address: "{{ node.address }}"
  ports: [80, 443]
  backlog: 8192

steps:
  - name: check the ports
    assert:
      that: "[ports] | flatten | map('string') | reject('match', '\\\\d+\\\\Z') | list == []"
      message: ports is a list of numbers

  - name: iproute2
    package: { name: iproute2 }

  - name: check that port {{ item }} is free
    shell:
      run: |
        sockets=$(ss -Hlnpt "sport = :$PORT") || exit
        for pid in $(echo "$sockets" | grep -F -e " $ADDRESS:$PORT " -e " [$ADDRESS]:$PORT " \
          -e " 0.0.0.0:$PORT " -e " *:$PORT " | grep -o 'pid=[0-9]*' | cut -d= -f2); do
          grep -qzE '(^|/)tend(\.cjs)?( |$)' "/proc/$pid/cmdline" && continue
          echo "$(cat "/proc/$pid/comm") (process $pid) holds port $PORT: stop it, or move it to another port" >&2
          exit 1
        done
      env: { ADDRESS: "{{ address }}", PORT: "{{ item }}" }
      readOnly: true
    loop: "{{ [ports] | flatten }}"

  - loop: [net.core.somaxconn, net.ipv4.tcp_max_syn_backlog]
    steps:
      - name: read {{ item }}
        command: { argv: [cat, "/proc/sys/{{ item | replace('.', '/') }}"], readOnly: true }
        register: tend_kernel_limit
        # In a container, the kernel may not show it.
        failedWhen: false
      - name: kernel setting {{ item }}
        sysctl:
          name: "{{ item }}"
          value: "{{ [tend_kernel_limit.stdout | int, backlog | int] | max }}"
          optional: true

  - name: reuse the ports of closed connections
    sysctl: { name: net.ipv4.tcp_tw_reuse, value: 1, optional: true }
