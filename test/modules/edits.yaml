# The format is that of cases.yaml.

line finds plain text:
  start: { f: "644 a.b[0]=1\naxb[0]=1\nold (x)\n" }
  steps: |
    - line: {path: @/f, containing: "a.b[0]=", line: "a.b[0]=2"}
    - line: {path: @/f, containing: (x), state: absent}
  end: { f: "644 a.b[0]=2\naxb[0]=1\n" }
line fills in groups, and adds nothing if none match:
  start: { f: "644 \xe9 -Xmx1g -ea\r\nb -Xmx4g\r\n" }
  steps: |
    - line: {path: @/f, match: '^(.*)-Xmx\w+(?P<rest>.*)$', line: '\1-Xmx2g\g<rest>', backrefs: true}
    - line: {path: @/f, match: '^none(.*)', line: 'x\1', backrefs: true}
  end: { f: "644 \xe9 -Xmx2g -ea\r\nb -Xmx2g\r\n" }
line refuses groups that would grow at each run:
  start: { f: "644 args=a\n" }
  steps: |
    - line: {path: @/f, match: '^(args=.*)$', line: '\1 quiet', backrefs: true}
  fails: would not settle
line is not removed by a pattern with an empty value:
  start: { f: "644 a\nb\n" }
  steps: |
    - line: {path: @/f, match: "^{{ x }}", state: absent}
      vars: {x: ""}
  fails: is empty

block is added after a last line that has no newline:
  start: { f: "644 a=1" }
  steps: '- block: {path: @/f, content: "b\nc\n"}'
  end: { f: "644 a=1\n# BEGIN managed by tend\nb\nc\n# END managed by tend\n" }
block is found in a file with CRLF and a byte-order mark:
  start: { f: "644 \xef\xbb\xbf# BEGIN x\r\nold\r\n  # END x \r\n\xe9" }
  steps: '- block: {path: @/f, marker: x, content: "b\r\n\nc"}'
  end: { f: "644 \xef\xbb\xbf# BEGIN x\r\nb\r\n\r\nc\r\n  # END x \r\n\xe9" }
blocks are told apart by their markers, and placed by anchors:
  start: { f: "644 a\nz\n" }
  steps: |
    - block: {path: @/f, marker: "<!-- one -->", content: "1", after: ^a}
    - block: {path: @/f, marker: "; two {mark}", content: "", before: ^z}
  end: { f: "644 a\n<!-- BEGIN one -->\n1\n<!-- END one -->\n; two BEGIN\n; two END\nz\n" }
block that is there twice is kept once:
  start: { f: "644 # BEGIN x\n1\n# END x\na\n# BEGIN x\n2\n# END x\nb\n" }
  steps: "- block: {path: @/f, marker: x, content: new}"
  end: { f: "644 # BEGIN x\nnew\n# END x\na\nb\n" }
block is removed, and makes a file only if told:
  start: { f: "644 a\n# BEGIN x\n1\n# END x\nb\n" }
  steps: |
    - block: {path: @/f, marker: x, state: absent}
    - block: {path: @/none, state: absent}
    - block: {path: @/g, marker: x, content: "1", create: true, mode: 600}
  end: { f: "644 a\nb\n", g: "600 # BEGIN x\n1\n# END x\n" }
block that has lost its end swallows nothing:
  start: { f: "644 # BEGIN x\nmine\n# BEGIN x\n1\n# END x\n" }
  steps: "- block: {path: @/f, marker: x, content: new}"
  fails: marker on line 1
block that has lost its beginning is refused:
  start: { f: "644 a\n# END x\n" }
  steps: "- block: {path: @/f, marker: x, state: absent}"
  fails: has no "# BEGIN x"
block cannot hold its own marker:
  start: { f: "644 " }
  steps: '- block: {path: @/f, marker: x, content: "a\n# END x\nb"}'
  fails: its own marker

replace changes every match, with groups:
  start: { f: "644 a=old\n#b=old\nc=old" }
  steps: |
    - replace: {path: @/f, match: '^(\w)=old$', with: '\1=$&'}
  end: { f: "644 a=$&\n#b=old\nc=$&" }
replace keeps a byte-order mark, mixed endings and bytes that are not UTF-8:
  start: { f: "644 \xef\xbb\xbfa 1\r\n\xe9 1\r\nunix\nx\r\ny\r\n" }
  steps: |
    - replace: {path: @/f, match: '^(.) 1$', with: '\1 2'}
    - replace: {path: @/f, match: 'x\ny$', with: 'é\nq\nr'}
  end: { f: "644 \xef\xbb\xbfa 2\r\n\xe9 2\r\nunix\n\xc3\xa9\r\nq\r\nr\r\n" }
replace removes matches:
  start: { f: "644 a b c\n" }
  steps: |
    - replace: {path: @/f, match: 'a ', with: ''}
    - replace: {path: @/f, match: ' c', state: absent}
  end: { f: "644 b\n" }
replace refuses to grow for ever:
  start: { f: "644 a\n" }
  steps: "- replace: {path: @/f, match: a, with: aa}"
  fails: matches its own result
replace may match its own result if that changes nothing:
  start: { f: "644 k=1\n" }
  steps: "- replace: {path: @/f, match: ^k=.*, with: k=2}"
  end: { f: "644 k=2\n" }
replace writes no NUL:
  start: { f: "644 a\n" }
  steps: |
    - replace: {path: @/f, match: ^a, with: '#\0'}
  fails: NUL
replace needs its file:
  steps: "- replace: {path: @/f, match: a, with: b}"
  fails: there is no file

ini makes its file, sections and keys:
  steps: |
    - ini: {path: @/f, section: a, key: k, value: 1.10}
    - ini: {path: @/f, section: b c, key: k, value: ""}
    - ini: {path: @/f, section: a, key: alone, bare: true}
    - ini: {path: @/f, key: top, value: "x = y", separator: "="}
  end: { f: "644 top=x = y\n[a]\nk = 1.10\nalone\n\n[b c]\nk =\n" }
ini keeps comments and spacing, and follows its neighbours:
  start: { f: "644 [a] ; first\n\tkey   = 1\n\tkeys=2\n\n# about b\n[b]\nkey: 1" }
  steps: |
    - ini: {path: @/f, section: a, key: key, value: 2}
    - ini: {path: @/f, section: a, key: new, value: 3}
    - ini: {path: @/f, section: b, key: new, value: 4}
  end: { f: "644 [a] ; first\n\tkey   = 2\n\tkeys=2\n\tnew=3\n\n# about b\n[b]\nkey: 1\nnew: 4\n" }
ini puts a key after the comment that shows it:
  start: { f: "644 [a]\n; k is the size\n;k = 1\n; k\n\nz = 1\n" }
  steps: "- ini: {path: @/f, section: a, key: k, value: 2}"
  end: { f: "644 [a]\n; k is the size\n;k = 1\nk = 2\n; k\n\nz = 1\n" }
ini leaves one copy of a key, across sections of one name:
  start: { f: "644 [a]\nk=1\nk=2\n[b]\nk=3\n[ a ]\nk=4\n" }
  steps: "- ini: {path: @/f, section: a, key: k, value: 4}"
  end: { f: "644 [a]\nk=4\n[b]\nk=3\n[ a ]\n" }
ini repeats a key for a list, and removes one copy by its value:
  start: { f: "644 [a]\nk=1\nz=0\nj=1\nj=2\n" }
  steps: |
    - ini: {path: @/f, section: a, key: k, value: ["", 2, 3]}
    - ini: {path: @/f, section: a, key: j, value: 1, state: absent}
  end: { f: "644 [a]\nk=\nk=2\nk=3\nz=0\nj=2\n" }
ini replaces all lines of a value that goes on:
  start: { f: "644 [a]\nrun=x \\\n#c\nb=c\nlist =\n  p>=1\n  q\n  own = 1\n" }
  steps: |
    - ini: {path: @/f, section: a, key: run, value: y}
    - ini: {path: @/f, section: a, key: list, value: r}
  end: { f: "644 [a]\nrun=y\nlist = r\n  own = 1\n" }
ini takes colons within keys:
  start: { f: "644 [g]\n  fruit:model = a\n  idmap config * : range = 1-2\n" }
  steps: |
    - ini: {path: @/f, section: g, key: "fruit:model", value: "b: c"}
    - ini: {path: @/f, section: g, key: "idmap config * : range", value: 3-4}
  end: { f: "644 [g]\n  fruit:model = b: c\n  idmap config * : range = 3-4\n" }
ini keeps a byte-order mark and CRLF:
  start: { f: "644 \xef\xbb\xbf[a]\r\nk=1\r\n;\xe9\r\n" }
  steps: |
    - ini: {path: @/f, section: a, key: k, value: 2}
    - ini: {path: @/f, section: b, key: k, value: 3}
  end: { f: "644 \xef\xbb\xbf[a]\r\nk=2\r\n;\xe9\r\n\r\n[b]\r\nk=3\r\n" }
ini removes a key and a section, but not the next one's comment:
  start: { f: "644 [a]\nk=1\nj=2\n\n[b]\n;c\nk=1\n\n; about c\n[c]\n" }
  steps: |
    - ini: {path: @/f, section: a, key: k, state: absent}
    - ini: {path: @/f, section: b, state: absent}
  end: { f: "644 [a]\nj=2\n\n; about c\n[c]\n" }
ini removes no section for a key that is null:
  start: { f: "644 [a]\nk=1\n" }
  steps: |
    - ini: {path: @/f, section: a, key: "{{ x }}", state: absent}
      vars: {x: null}
  fails: is empty
ini takes no second line in a value:
  steps: '- ini: {path: @/f, section: a, key: k, value: "{{ root }}\n[b]"}'
  fails: more than one line

line replaces only one match, or goes first:
  start: { f: "644 a=1\na=2\nb=1\nb=2\n" }
  steps: |
    - line: {path: @/f, match: ^a=, line: a=0, only: first}
    - line: {path: @/f, match: '^(b)=\d\s', line: '\1=9', only: last, backrefs: true}
    - line: {path: @/f, line: top, atStart: true}
    - line: {path: @/d/g, line: new, create: true, parents: true}
  end: { f: "644 top\na=0\na=2\nb=1\nb=9\n", d: 755/, d/g: "644 new\n" }
block has marks of its own, and may go when it is empty:
  start: { f: "644 # BEGIN x\nold\n# END x\nrest\n" }
  steps: |
    - block: {path: @/f, marker: x, content: "", keepEmpty: false}
    - block: {path: @/f, marker: "; {mark}", begin: from, end: to, content: new, atStart: true}
  end: { f: "644 ; from\nnew\n; to\nrest\n" }
replace keeps between two places:
  start: { f: "644 a\n[x]\na\n[y]\na\n[y]\n" }
  steps: |
    - replace: {path: @/f, match: a, with: b, after: '\[x\]', before: '\[y\]'}
    - replace: {path: @/f, match: a, with: c, after: nowhere}
  end: { f: "644 a\n[x]\nb\n[y]\na\n[y]\n" }
ini that is uniform takes the place of comments, and adds no blank line:
  start: { f: "644 [a]\n;k=0\n  k=1\nj=1\n\n# b\n[b]\nk=1" }
  steps: |
    - ini: {path: @/f, section: a, key: k, value: 2, uniform: true}
    - ini: {path: @/f, section: a, key: j, value: 2, uniform: true, keepOthers: true}
    - ini: {path: @/f, section: c, key: k, bare: true, uniform: true}
  end: { f: "644 [a]\nk = 2\nj=1\nj = 2\n\n# b\n[b]\nk=1\n[c]\nk\n" }
ini adds a value to those that a key has:
  start: { f: "644 k=1\n" }
  steps: "- ini: {path: @/f, key: k, value: 2, keepOthers: true}"
  end: { f: "644 k=1\nk=2\n" }
