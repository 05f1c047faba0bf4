- hosts: all
  gather_facts: false
  tasks:
    - apt: name=ufw
    - ufw:
        rule: "{{ item.rule | default('allow') }}"
        port: "{{ item.port }}"
        proto: "{{ item.proto | default(omit) }}"
        src: "{{ item.from | default(omit) }}"
        comment: "{{ item.comment | default(omit) }}"
      loop:
        - { port: 22, proto: tcp, rule: limit }
        - { port: 5432, from: 10.0.0.0/8, comment: the database }
    - ufw: { rule: deny, direction: out, interface: eth0, to_port: 25, insert: 1 }
    - ufw: { rule: allow, port: 23, delete: yes }
    - ufw: { direction: "{{ item.key }}", policy: "{{ item.value }}" }
      with_dict: { incoming: reject, outgoing: allow }
    - ufw: { logging: "off" }
    - ufw: state=enabled
