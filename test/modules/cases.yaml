# `start` and `end` are trees: a file is "MODE CONTENT" with a character for each byte, a directory
# is "MODE/" and a link is "-> TARGET". In `steps` and `diff`, "@/" is the tree's root.
# A case that `fails` must leave the tree as it was.

file is created:
  steps: '- file: {path: @/f, content: "a\n"}'
  end: { f: "644 a\n" }
  diff: "--- /dev/null\n+++ @/f\n@@ -0,0 +1,1 @@\n+a\n"
file is replaced and keeps its mode:
  start: { f: "640 a\nb\n" }
  steps: '- file: {path: @/f, content: "a\nc"}'
  end: { f: "640 a\nc" }
  diff: "--- @/f\n+++ @/f\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n\\ No newline at end of file\n"
file changes only its mode:
  start: { f: "644 a" }
  steps: '- file: {path: @/f, content: a, mode: "go-r,u+x"}'
  end: { f: "700 a" }
  diff: "mode of @/f: 0644 -> 0700\n"
file modes are octal however they are written:
  steps: |
    - file: {path: "@/{{ item[0] }}", content: "", mode: "{{ item[1] }}"}
      loop: [[a, 644], [b, 0640], [c, "0600"], [d, 0o750], [e, 1777], [f, "u=rw,go=r"]]
    - file: {path: @/g, content: "", mode: 644}
    - file: {path: @/h, content: "", mode: 04755, owner: "{{ facts.user_uid }}"}
  end: { a: "644 ", b: "640 ", c: "600 ", d: "750 ", e: "1777 ", f: "644 ", g: "644 ", h: "4755 " }
file refuses a mode that is not octal:
  steps: '- file: {path: @/f, content: a, mode: "{{ 600 + 89 }}"}'
  fails: '"689" is not a mode'
file comes from a template or a source:
  files: { templates/t.j2: "{{ 1 + 1 }}\n", files/s: "{{ 1 + 1 }}", s2: beside, files/s2: inside }
  steps: |
    - file: {path: @/t, template: t.j2}
    - file: {path: @/s, source: s}
    - file: {path: @/s2, source: s2}
  end: { t: "644 2\n", s: "644 {{ 1 + 1 }}", s2: "644 beside" }
file writes what read has read, byte for byte:
  start: { a: "644 \0\xff\xfe\r\n", b: "644 \xef\xbb\xbf{{ 6*7 }}\r\n\n", c: "644 ", d: "644 0644" }
  steps: |
    - loop: [a, b, c, d]
      steps:
        - {read: "@/{{ item }}", register: it}
        - file: {path: "@/{{ item }}2", content: "{{ it.content }}", encoding: "{{ it.encoding }}"}
  end:
    a: "644 \0\xff\xfe\r\n"
    a2: "644 \0\xff\xfe\r\n"
    b: "644 \xef\xbb\xbf{{ 6*7 }}\r\n\n"
    b2: "644 \xef\xbb\xbf{{ 6*7 }}\r\n\n"
    c: "644 "
    c2: "644 "
    d: "644 0644"
    d2: "644 0644"
file takes base64 in lines, and latin1:
  steps: |
    - file: {path: @/f, content: "AP/+\r\nAA==\n", encoding: base64}
    - file: {path: @/g, content: "é", encoding: latin1}
  end: { f: "644 \0\xff\xfe\0", g: "644 \xe9" }
file refuses base64 that is cut short:
  steps: "- file: {path: @/f, content: AP/+A, encoding: base64}"
  fails: the content is not base64
file refuses what latin1 cannot say:
  steps: "- file: {path: @/f, content: €, encoding: latin1}"
  fails: the content is not latin1
file takes no source from outside the TaskBook:
  steps: '- file: {path: @/f, source: "{{ root }}/../x"}'
  fails: outside the TaskBook's folder
file describes binary content:
  start: { f: "644 \0\xff" }
  steps: "- file: {path: @/f, content: abc}"
  end: { f: "644 abc" }
  diff: "binary content of @/f: 2 -> 3 bytes\n"
file and line edit through a link:
  start: { real: "600 old\n", link: "-> real", other: "644 a\n", link2: "-> other" }
  steps: |
    - file: {path: @/link, content: "new\n"}
    - line: {path: @/link2, line: b}
  end: { real: "600 new\n", link: "-> real", other: "644 a\nb\n", link2: "-> other" }
file removes a link and not its target:
  start: { real: "644 a", link: "-> real" }
  steps: "- file: {path: @/link, state: absent}"
  end: { real: "644 a" }
file needs its directory:
  steps: "- file: {path: @/d/f, content: a}"
  fails: there is no directory
file does not remove a directory:
  start: { d: 755/ }
  steps: "- file: {path: @/d, state: absent}"
  fails: is a directory, not a file
file names a user who does not exist:
  steps: "- file: {path: @/f, content: a, owner: tend-nobody}"
  fails: there is no user "tend-nobody"
file passes its validation:
  steps: '- file: {path: @/f, content: good, validate: "grep -q good %s"}'
  end: { f: "644 good" }
file reports a loop of links:
  start: { a: "-> b", b: "-> a" }
  steps: "- file: {path: @/a, content: a}"
  fails: form a loop

directory makes its parents:
  steps: "- directory: {path: @/a/b/, mode: 0700}"
  end: { a: 755/, a/b: 700/ }
directory is not made under a file:
  start: { f: "644 a" }
  steps: "- directory: {path: @/f/d}"
  fails: is a file, not a directory
directory that is not empty needs recursive:
  start: { d: 755/, d/f: "644 a" }
  steps: "- directory: {path: @/d, state: absent}"
  fails: is not empty
directory is removed without following links:
  start: { keep: 755/, keep/f: "644 a", d: 755/, d/l: "-> ../keep" }
  steps: "- directory: {path: @/d, state: absent, recursive: yes}"
  end: { keep: 755/, keep/f: "644 a" }
directory is removed once earlier steps have emptied it:
  start: { d: 755/, d/f: "644 a" }
  steps: |
    - file: {path: @/d/f, state: absent}
    - directory: {path: @/d, state: absent}
  end: {}
directory takes its files with it:
  start: { d: 755/, d/sub: 755/, d/sub/f: "644 a" }
  steps: |
    - directory: {path: @/d, state: absent, recursive: true}
    - file: {path: @/d/sub/f, state: absent}
  end: {}
directory is not removed by an empty value:
  start: { app: 755/, app-: 755/ }
  steps: |
    - directory: {path: "@/app-{{ x }}", state: absent, recursive: true}
      vars: {x: ""}
  fails: is empty, so this could remove more
directory is not removed by a null value within a variable:
  start: { app: 755/, app/f: "644 a" }
  steps: |
    - directory: {path: "{{ home }}", state: absent, recursive: true}
      vars: {home: "@/app/{{ x }}", x: null}
  fails: could remove more than was meant

link is made, moved and removed:
  start: { b: "-> old", c: "-> old" }
  steps: |
    - link: {path: @/a, target: nowhere}
    - link: {path: @/b, target: new}
    - link: {path: @/c, state: absent}
  end: { a: "-> nowhere", b: "-> new" }
link spares a file:
  start: { f: "644 a" }
  steps: "- link: {path: @/f, target: x}"
  fails: is a file, not a link
link replaces a file when forced:
  start: { f: "644 a" }
  steps: "- link: {path: @/f, target: x, force: true}"
  end: { f: "-> x" }

line follows a last line that has no newline:
  start: { f: "644 a=1" }
  steps: "- line: {path: @/f, line: b=2}"
  end: { f: "644 a=1\nb=2\n" }
line from a folded scalar is written once:
  start: { f: "644 " }
  steps: |
    - line:
        path: @/f
        line: >
          a
          b
  end: { f: "644 a b\n" }
line refuses a newline in the middle:
  start: { f: "644 " }
  steps: '- line: {path: @/f, line: "{{ root }}\nb"}'
  fails: more than one line
line replaces the last match:
  start: { f: "644 k=1\nk=2\nz\n" }
  steps: '- line: {path: @/f, match: "^k=", line: "k=$&3"}'
  end: { f: "644 k=1\nk=$&3\nz\n" }
line that does not match its own pattern settles in one run:
  start: { f: "644 on\non\n" }
  steps: '- line: {path: @/f, match: "^on$", line: "off"}'
  end: { f: "644 off\n" }
line that is there already is not doubled by its pattern:
  start: { f: "644 #Port 22\nx\nPort 2222\n" }
  steps: '- line: {path: @/f, match: "^#Port", line: "Port 2222"}'
  end: { f: "644 x\nPort 2222\n" }
line goes after or before its anchor, or else last:
  start: { f: "644 a\nz\n" }
  steps: |
    - line: {path: @/f, line: b, after: ^a}
    - line: {path: @/f, line: y, before: ^z}
    - line: {path: @/f, line: end, before: nothing}
  end: { f: "644 a\nb\ny\nz\nend\n" }
line keeps a byte-order mark, CRLF and bytes that are not UTF-8:
  start: { f: "644 \xef\xbb\xbfk=1\r\n\xe9\r\n" }
  steps: |
    - line: {path: @/f, match: '^k=\d$', line: k=2}
    - line: {path: @/f, line: é}
  end: { f: "644 \xef\xbb\xbfk=2\r\n\xe9\r\n\xc3\xa9\r\n" }
line removes every match, and makes no file to do it:
  start: { f: "644 k=1\na\nk=2\nb\n" }
  steps: |
    - line: {path: @/f, match: ^k=, state: absent}
    - line: {path: @/f, line: b, state: absent}
    - line: {path: @/none/f, line: b, state: absent}
  end: { f: "644 a\n" }
line needs create for a file that is missing:
  steps: "- line: {path: @/f, line: a}"
  fails: there is no file

a bare host is planned through its own changes:
  steps: |
    - directory: {path: @/releases/1}
    - link: {path: @/current, target: releases/1}
    - line: {path: @/current/conf, line: a, create: true, mode: 600}
    - line: {path: @/releases/1/conf, line: b}
    - command: {run: touch @/never, creates: @/current/conf}
  end: { releases: 755/, releases/1: 755/, current: "-> releases/1", releases/1/conf: "600 a\nb\n" }

command keeps each value in one word:
  steps: |
    - command: {run: "touch {{ a }} '{{ b }}'x", cwd: @/, creates: "a b"}
      vars: {a: a b, b: "'; $c"}
  end: { a b: "644 ", "'; $cx": "644 " }
command heeds removes and unless:
  start: { f: "644 a" }
  steps: |
    - command: {argv: [rm, @/f], removes: @/f}
    - command: {run: touch @/g, unless: test -e @/g}
  end: { g: "644 " }
shell is given its environment and input:
  steps: |
    - shell:
        run: '{ cat /dev/stdin; echo "$A $USER" {{ "*" }}; } {{ ">" | raw }} out'
        env: {A: 1.10, USER: me}
        stdin: "in "
        cwd: @/
        unless: test -s out && true
  end: { out: "644 in 1.10 me *\n" }
