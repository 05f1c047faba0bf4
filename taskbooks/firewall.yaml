# Drops all that comes in, but for SSH, tend's own ports and what is listed.
params:
  tcp_ports: []
  udp_ports: []
  trusted: []
  tend_port: 7420

steps:
  - name: check the ports and addresses
    assert:
      that:
        - ports | map("string") | reject("match", "\\d+(-\\d+)?\\Z") | list == []
        - tend_port | string is match("\\d+\\Z")
        - addresses | ipaddr | length == addresses | length
      message: a port is a number or a range such as 8000-8099, and trusted holds addresses or networks
    vars:
      ports: "{{ [tcp_ports, udp_ports] | flatten }}"
      addresses: "{{ [trusted] | flatten | map('string') | list }}"

  # sshd cannot print its settings while its service is stopped.
  - name: find the SSH server's ports
    shell:
      run: /usr/sbin/sshd -T || cat /etc/ssh/sshd_config /etc/ssh/sshd_config.d/*.conf || true
      readOnly: true
    register: tend_sshd_settings

  - name: nftables
    package: { name: nftables }

  - name: firewall
    vars:
      port_setting: '(?im)^\s*(?:port[\s=]+|listenaddress[\s=]+(?:\[.*\]|[^:\s]+):)(\d+)'
      ssh_ports: "{{ (['22'] + tend_sshd_settings.stdout | regex_findall(port_setting)) | unique }}"
    nftables:
      table: tend_firewall
      rules: |
        chain input {
          type filter hook input priority filter; policy drop;
          ct state established,related accept
          iifname "lo" accept
          meta l4proto { icmp, ipv6-icmp } accept
          udp sport 67 udp dport 68 accept comment "DHCP"
          ip6 saddr fe80::/10 udp dport 546 accept comment "DHCPv6"
          tcp dport { {{ ssh_ports | join(", ") }} } accept comment "SSH"
        {% if tend_port | int > 0 %}
          udp dport { {{ tend_port }}, {{ tend_port | int + 5 }} } accept comment "tend"
          tcp dport {{ tend_port }}-{{ tend_port | int + 6 }} accept comment "tend"
          iifname "tbr-*" meta l4proto { tcp, udp } th dport { 53, 5353 } accept comment "names"
          iifname "twg-*" tcp dport 53 accept comment "whether this node is up"
          iifname "tvx-*" tcp dport 53 accept comment "whether this node is up"
        {% endif %}
        {% for port in [tcp_ports] | flatten %}
          tcp dport {{ port }} accept
        {% endfor %}
        {% for port in [udp_ports] | flatten %}
          udp dport {{ port }} accept
        {% endfor %}
        {% for address in [trusted] | flatten %}
          {{ "ip6" if ":" in address else "ip" }} saddr {{ address }} accept
        {% endfor %}
        }
