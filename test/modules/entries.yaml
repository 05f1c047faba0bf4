crontab changes the job under its heading, and adopts one that has none:
  start: { t: "644 #Ansible: a\n1 * * * * root old\n@daily root b\n" }
  steps: |
    - crontab: {file: @/t, name: a, marker: Ansible, minute: 2, job: new}
    - crontab: {file: @/t, name: b, nickname: daily, job: b}
    - crontab: {file: @/t, variable: PATH, value: /bin}
    - crontab: {file: @/t, variable: MAILTO, value: "", after: PATH}
  end:
    t: |
      644 PATH="/bin"
      MAILTO=""
      #Ansible: a
      2 * * * * root new
      #tend: b
      @daily root b
crontab removes a file with its last job:
  start: { t: "644 #tend: a\n@daily root a\n" }
  steps: |
    - crontab: {file: @/t, name: a, state: absent}
  end: {}
crontab lets no value add a line:
  steps: |
    - crontab: {file: @/t, name: a, job: "{{ job }}"}
      vars: {job: "a\n* * * * * root b"}
  fails: is not one line
limit knows a line whatever its spacing, and leaves comments alone:
  start: { l: "644 #* hard core 9\nweb  -  nofile  10 # why\n* hard core 1\n" }
  steps: |
    - limit: {file: @/l, domain: web, item: nofile, value: 10}
    - limit: {file: @/l, domain: "*", type: hard, item: core, value: 0}
  end: { l: "644 #* hard core 9\nweb  -  nofile  10 # why\n*\thard\tcore\t0\n" }
knownHost replaces a key whose name is hashed:
  start:
    {
      k: "644 |1|MDAwMDAwMDAwMDAwMDAwMDAwMDA=|4sxFN7I2p59y3FVj73N8IkcSW+A= ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB\nother ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB\n",
    }
  steps: |
    - knownHost: {path: @/k, name: git, key: git ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgIC}
  end:
    {
      k: "644 other ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB\ngit ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgIC\n",
    }
knownHost refuses another host's line:
  steps: |
    - knownHost: {path: @/k, name: git, key: other ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAICAgICAgICAgICAgICAgICAgICAgICAgICAgICAgIC}
  fails: is not made of lines for git
dnfSource replaces one section, and leaves one that says the same:
  start: { v.repo: "644 [a]\n# ours\nname=A\nenabled=1\n[b]\nname=B\ncost=5\n" }
  steps: |
    - dnfSource: {file: @/v, name: a, fields: {enabled: true, name: A}}
    - dnfSource: {file: @/v, name: b, fields: {name: B, baseurl: ["file:/x", "file:/y"]}}
  end:
    v.repo: "644 [a]\n# ours\nname=A\nenabled=1\n[b]\nname = B\nbaseurl = file:/x\n\tfile:/y\n\n"
