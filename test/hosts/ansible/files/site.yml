- hosts: all
  gather_facts: false
  vars:
    who: tests
    settings: { port: 80, names: [a, b] }
  tasks:
    - name: a directory, whose new parents are like it
      file: path=/srv/t/a/b/c state=directory mode=0750 owner=app group=staff2
    - name: all through a tree
      file: { path: /srv/t/tree, mode: "u=rwX,g=rX,o=", owner: app, recurse: yes }
    - name: templated states
      file: path=/srv/t/{{ item.path }} state={{ item.state }}
      loop:
        - { path: old/, state: absent }
        - { path: made, state: directory }
    - name: a link, whose mode goes to its target
      file: { src: /srv/t/target, dest: /srv/t/soft, state: link, mode: 0640 }
    - name: a hard link
      file: { src: /srv/t/private, dest: /srv/t/hard, state: hard }
    - name: touch
      file: { path: /srv/t/stamp, state: touch, mode: g+w }
    - name: whatever is there
      file: { path: /srv/t/dir, mode: "01775", group: staff2 }

    - name: a template in the place of a link
      template: { src: app.conf.j2, dest: /srv/t/link, validate: grep -q tests %s }
    - name: and then a line of it
      lineinfile: { path: /srv/t/link, regexp: ^n=, line: n=3 }
    - name: into a directory
      copy: { src: motd, dest: /srv/t/dir }
      register: copied
    - name: a folder
      copy: { src: site, dest: /srv/t/www/, owner: app, mode: "0640" }
    - name: not forced
      copy: { content: theirs, dest: /srv/t/kept, mode: "0644", force: no }
    - name: a map
      copy: { content: "{{ settings }}", dest: /srv/t/settings.json }
    - name: on the host
      copy: { src: /srv/t/private, dest: /srv/t/public, remote_src: yes }

    - name: the last match, with its groups
      lineinfile:
        path: /srv/t/conf
        regexp: '^(opts=.*)-Xmx\w+(.*)$'
        line: '\1-Xmx2g\2'
        backrefs: yes
    - name: the first match
      lineinfile: { path: /srv/t/conf, regexp: ^Use, line: Use yes, firstmatch: yes }
    - name: at the start
      lineinfile: { path: /srv/t/conf, line: "# top", insertbefore: BOF }
    - name: a block that Ansible had made
      blockinfile: { path: /srv/t/conf, block: "new\nlines" }
    - name: between two places
      replace:
        { path: /srv/t/conf, after: "Port 1", before: Match, regexp: "^#Port", replace: Port }
    - name: keys
      ini_file: { path: /srv/t/ini, section: "{{ item[0] }}", option: "{{ item[1] }}", value: v }
      loop: [[a, size], [a, name], [new, k]]

    - wait_for: { port: 8000, timeout: 30 }
    - uri: { url: "http://127.0.0.1:8000/info.json", return_content: yes }
      register: info
    - get_url:
        url: http://127.0.0.1:8000/pack.tar
        dest: /srv/t/dir
        checksum: sha256:http://127.0.0.1:8000/SUMS
        mode: 0600
      register: fetched
    - unarchive: { src: "{{ fetched.dest }}", dest: /srv/t/made, remote_src: yes }

    - name: as another user
      become: true
      become_user: app
      environment: { GREETING: "hello {{ who }}" }
      block:
        - lineinfile: { path: ~/.config/app/rc, line: a=1, create: yes }
        - git: { repo: /run/repository.git, dest: ~/checkout, version: v1.0 }
          register: checkout
        - command: sh -c 'echo "$GREETING, $(id -un) in $HOME" > /home/app/said'
          args: { creates: /home/app/said }

    - stat: path=/srv/t/target
      register: target
    - slurp: src=/srv/t/target
      register: slurped
    - find: { paths: /srv/t/www, patterns: "*.css,*.sh", recurse: yes }
      register: found
    - name: what the results said
      copy:
        dest: /srv/t/results
        content: |
          {{ target.stat.exists }} {{ target.stat.mode }} {{ target.stat.checksum }}
          {{ slurped.content }} {{ found.files | map(attribute='path') | sort | join(' ') }}
          {{ copied.dest }} {{ checkout.after }}
          {{ info.status }} {{ info.json.version }} {{ info.content_type }} {{ info.content }}
