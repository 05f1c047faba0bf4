# People's accounts, with their SSH keys and sudo.
params:
  users: null

steps:
  - name: check the users
    assert:
      that:
        - users is not mapping and users | reject("mapping") | list == []
        - users | rejectattr("name", "defined") | list == []
        - users | map("list") | flatten | difference(fields) == []
      message: users is a list of maps, each with a name and no fields but {{ fields | join(", ") }}
    vars:
      fields: [name, ssh_keys, sudo, groups, shell, comment, state]

  # As after --var key="$(cat no-such-file)", which would remove all of someone's keys.
  - name: check the keys
    assert:
      that: users | map(attribute="ssh_keys", default=[]) | flatten | map("trim") is all
      message: 'an SSH key is blank. To leave a user no keys at all, write "ssh_keys: []"'

  - name: sudo
    package: { name: sudo }
    when: users | map(attribute="sudo", default=false) | map("bool") is any

  - loop: "{{ users }}"
    as: person
    vars:
      is_present: "{{ person.state | default('present') != 'absent' }}"
      may_sudo: "{{ is_present and person.sudo | default(false) | bool }}"
      # sudo passes over a file with a dot in its name.
      sudo_file: /etc/sudoers.d/tend-{{ person.name | replace('.', '+') }}
    steps:
      - name: no sudo for {{ person.name }}
        file: { path: "{{ sudo_file }}", state: absent }
        when: not may_sudo

      - name: no user {{ person.name }}
        user: { name: "{{ person.name }}", state: absent }
        when: not is_present

      - name: user {{ person.name }}
        user:
          name: "{{ person.name }}"
          state: "{{ person.state | default('present') }}"
          shell: "{{ person.shell | default('/bin/bash') }}"
          groups: "{{ person.groups | default(omit) }}"
          comment: "{{ person.comment | default(omit) }}"
        when: is_present

      - name: keys of {{ person.name }}
        authorizedKey: { user: "{{ person.name }}", key: "{{ person.ssh_keys }}", exclusive: true }
        when: is_present and person.ssh_keys is defined

      # An account that logs in by key has no password to give.
      - name: sudo for {{ person.name }}
        file:
          path: "{{ sudo_file }}"
          content: |
            # Managed by tend.
            "{{ person.name }}" ALL=(ALL:ALL) NOPASSWD: ALL
          mode: "0440"
          validate: /usr/sbin/visudo -cqf %s
        when: may_sudo
