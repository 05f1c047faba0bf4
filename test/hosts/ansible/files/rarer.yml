- hosts: all
  gather_facts: false
  vars:
    who: tests
    base: /srv/t/
    prefix: ""
    nothing: ""
    folder: site/
    check: grep -q Welcome %s
    lines:
      - { regexp: "^#Port", line: "#Port 3" }
      - { line: after, insertafter: ^Match }
      - { line: end, insertafter: EOF }
      - { line: start, insertafter: BOF }
      - { regexp: "^Use\\s+no\\s", state: absent }
  tasks:
    - file: path={{ base }}/old state=absent
    - file: path={{ prefix }}/srv/t/link2 state=absent
    - file: { path: /srv/t/target, state: file }
    - file: { path: /srv/t/parts, mode: =rwX }
    - file: { path: /srv/t/target, mode: "g=u,o-r" }
    - file: { src: target, dest: /srv/t/hollow, state: link, force: yes }
    - file:
        {
          src: nowhere,
          dest: /srv/t/own,
          state: link,
          force: yes,
          follow: no,
          owner: app,
          group: staff2,
        }
    - file:
        {
          path: /srv/t/kept,
          state: touch,
          modification_time: preserve,
          access_time: preserve,
          mode: 0400,
        }
    - file: { path: ~app/in-home, state: directory, mode: 01777 }
    - file: { src: /srv/t/private, dest: /srv/t/.hidden, state: hard, force: yes }

    - template: { src: lean.j2, dest: /srv/t/new/dir/, lstrip_blocks: yes, owner: app }
    - template: { src: app.conf.j2, dest: /srv/t/link, follow: yes }
    - copy: { src: motd, dest: /srv/t/motd, validate: "{{ check }}" }
    - copy: { src: motd, dest: /srv/t/unchecked, validate: "{{ unset | default(omit) }}" }
    - copy: { src: site/run.sh, dest: /srv/t/run.sh, mode: preserve }
    - copy: { src: site/, dest: /srv/t/dir, group: staff2, directory_mode: 0711 }
    - copy: { src: "{{ folder }}", dest: /srv/t/www2/ }
    - copy: { src: /srv/t/tree, dest: /srv/t/dir, remote_src: yes }
    - copy: { src: /srv/t/tree/, dest: /srv/t/tree2, remote_src: yes }
    - copy: { src: /srv/t/tree/sub/run, dest: /srv/t/run2, remote_src: yes, mode: preserve }
    - copy: { content: [1, { a: é }], dest: /srv/t/list.json }
    - copy: { content: unseen, dest: /srv/t/unlogged }
      no_log: true
    - assemble: { src: /srv/t/parts, dest: /srv/t/whole, regexp: "-.$", delimiter: "# next" }

    - name: make a file
      copy: { content: "a\n", dest: /srv/t/passing }
    - name: edit it
      lineinfile: { path: /srv/t/passing, line: b }
    - name: copy it
      copy: { src: /srv/t/passing, dest: /srv/t/lasting, remote_src: yes }
    - name: remove it
      file: { path: /srv/t/passing, state: absent }

    - name: lines
      lineinfile:
        path: /srv/t/conf
        regexp: "{{ item.regexp | default(omit) }}"
        line: "{{ item.line | default(omit) }}"
        insertafter: "{{ item.insertafter | default(omit) }}"
        state: "{{ item.state | default('present') }}"
      loop: "{{ lines }}"
    - lineinfile: { path: /srv/t/conf, search_string: "opts=-", line: opts=-x }
    - lineinfile: { path: /srv/t/conf, line: before, insertbefore: ^Match, firstmatch: yes }
    - blockinfile: { path: /srv/t/conf, block: "{{ nothing }}" }
    - blockinfile:
        path: /srv/t/conf
        marker: "; {mark} mine"
        marker_begin: from
        marker_end: to
        insertafter: ^Use
        block: |
          one

          two
    - blockinfile: { path: /srv/t/more/blocks, block: x, create: yes, mode: 0600 }
    - name: never settles
      replace: { path: /srv/t/conf, regexp: "^(.*maybe)$", replace: '#\1' }

    - ini_file: { path: /srv/t/ini, section: b, state: absent }
    - ini_file:
        { path: /srv/t/ini, section: c, option: k, value: 3, exclusive: no, no_extra_spaces: yes }
    - ini_file: { path: /srv/t/ini, section: a, option: name, state: absent }
    - ini_file: { path: /srv/t/ini, section: a, option: alone, allow_no_value: yes }
    - ini_file: { path: /srv/t/ini2, option: second, value: 2 }
    - ini_file: { path: /srv/t/ini2, section: c, option: k, values: [2, 4, 5] }
    - ini_file:
        { path: /srv/t/ini2, section: a, option: name, value: y, state: "{{ 'pre' ~ 'sent' }}" }
    - ini_file: { path: /srv/t/fresh/ini, section: s, option: k, value: v }

    - wait_for: { path: /srv/t/conf, search_regex: "opts=(\\S+)" }
      register: waited
    - wait_for: { port: 8001, state: stopped }
    - wait_for: { timeout: 1 }
    - wait_for_connection:
    - get_url: { url: "http://127.0.0.1:8000/info.json", dest: /srv/t/info }
    - get_url: { url: "http://127.0.0.1:8000/info.json", dest: /srv/t/parts/10-a.x }
    - get_url: { url: "http://127.0.0.1:8000/info.json", dest: /srv/t/kept, force: yes }
    - get_url: { url: "http://127.0.0.1:8000/info.json", dest: /srv/t/tree/plain }
    - uri: { url: "http://127.0.0.1:8000/none", status_code: "200,404" }
      register: missing
    - uri:
        {
          url: "http://127.0.0.1:8000/",
          method: POST,
          body: { a: 1 },
          body_format: json,
          status_code: 501,
        }
    - uri: { url: "http://127.0.0.1:8000/SUMS", dest: /srv/t/sums, creates: /srv/t/sums }
    - unarchive:
        src: http://127.0.0.1:8000/pack.tar
        dest: /srv/t/dir
        remote_src: yes
        extra_opts: [--strip-components=1]
        exclude: [pack/out]
        creates: /srv/t/dir/bin
    - unarchive:
        src: /srv/web/pack.tar
        dest: /srv/t/parts
        copy: no
        owner: app
        mode: 0750
        exclude: [pack/out]
    - git: { repo: /run/repository.git, dest: /srv/t/checkout }
    - git: { repo: /run/repository.git, dest: /srv/t/checkout, version: v1.0, update: no }

    - name: a temporary directory
      tempfile: { state: directory, suffix: .work }
      register: work
    - stat: path={{ work.path }}
      register: about
    - name: remove that
      file: path={{ work.path }} state=absent
    - find:
        {
          paths: [/srv/t/dir, /srv/t/none],
          patterns: "^[a-z]+$",
          excludes: sub,
          use_regex: yes,
          file_type: any,
          recurse: yes,
        }
      register: named
    - find: { paths: /srv/t, contains: "Wel", size: "-1k", age: "-1w" }
      register: holding
    - capabilities: { path: /srv/t/run.sh, capability: cap_net_raw+ep }
    - acl: { path: /srv/t/motd, entity: app, etype: user, permissions: rw, state: present }
    - shell: getfacl -p /srv/t/motd; getcap /srv/t/run.sh
      register: rights
      changed_when: false
    - copy:
        dest: /srv/t/results
        content: |
          {{ waited.match_groups }} {{ missing.status }} {{ about.stat.mode }}
          {{ work.path | regex_replace('[.]\w{8}[.]', '.X.') }}
          {{ named.files | map(attribute='path') | sort }} {{ holding.matched }}
          {{ rights.stdout }}
