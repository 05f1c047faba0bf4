# The format is that of cases.yaml.

file sets only the attributes of one that exists:
  start: { f: "644 \0a", link: "-> f" }
  steps: "- file: {path: @/link, mode: 600}"
  end: { f: "600 \0a", link: "-> f" }
  diff: "mode of @/f: 0644 -> 0600\n"
file with only attributes makes nothing:
  steps: "- file: {path: @/f, mode: 600}"
  fails: there is no file
file gives content only to one that is missing:
  start: { a: "644 mine" }
  steps: |
    - file: {path: "@/{{ item }}", content: new, onlyIfMissing: true, mode: 640}
      loop: [a, b]
  end: { a: "640 mine", b: "640 new" }
file copies what an earlier step made, and keeps it private:
  steps: |
    - file: {path: @/a, content: key, mode: 600}
    - file: {path: @/b, from: @/a}
  end: { a: "600 key", b: "600 key" }
file needs what it copies:
  steps: "- file: {path: @/b, from: @/a}"
  fails: there is no file

directory brings a tree, with its programs:
  files:
    {
      files/site/a: a,
      files/site/bin/run: r,
      files/site2/b: b,
      .executables: '["files/site/bin/run"]',
    }
  steps: |
    - directory: {path: @/x/plain, source: site/}
    - directory: {path: @/tight, source: site, mode: 750, fileMode: 640}
  end:
    x: 755/
    x/plain: 755/
    x/plain/a: 644 a
    x/plain/bin: 755/
    x/plain/bin/run: 755 r
    tight: 750/
    tight/a: 640 a
    tight/bin: 750/
    tight/bin/run: 750 r
directory updates its files and leaves strangers:
  start: { d: 755/, d/a: "700 old", d/other: "644 o" }
  files: { site/a: new }
  steps: "- directory: {path: @/d, source: site}"
  end: { d: 755/, d/a: "600 new", d/other: "644 o" }
directory purges strangers, but not what is kept or linked to:
  start:
    out: 755/
    out/f: 644 f
    d: 755/
    d/link: -> ../out
    d/old: 755/
    d/old/f: 644 f
    d/var: 755/
    d/var/junk: 644 j
    d/var/uploads: 755/
    d/var/uploads/f: 644 f
  files: { site/a: a }
  steps: "- directory: {path: @/d, source: site, purge: true, keep: [var/uploads/]}"
  end:
    {
      out: 755/,
      out/f: 644 f,
      d: 755/,
      d/a: 644 a,
      d/var: 755/,
      d/var/uploads: 755/,
      d/var/uploads/f: 644 f,
    }
directory writes no tree through a link in it:
  start: { out: 755/, d: 755/, d/sub: "-> ../out" }
  files: { site/a: a, site/sub/b: b }
  steps: "- directory: {path: @/d, source: site}"
  fails: is a link, not a directory
directory purges nothing for a source that is null:
  start: { d: 755/, d/f: "644 a" }
  steps: |
    - directory: {path: @/d, source: "{{ x }}", purge: true}
      vars: {x: null}
  fails: would remove all
directory purges nothing for an empty value in its path:
  start: { d: 755/, d/f: "644 a" }
  steps: |
    - directory: {path: "@/d/{{ x }}", keep: [], purge: true}
      vars: {x: ""}
  fails: could purge more than was meant
directory takes no folder that holds the manifest:
  files: { files/a: a }
  steps: |
    - directory: {path: @/d, source: "{{ '.' }}"}
  fails: there is no folder
directory sets modes all through, but not through links:
  start:
    {
      out: "666 o",
      d: 777/,
      d/l: "-> ../out",
      d/s: 777/,
      d/s/f: "777 f",
      d/k: 777/,
      d/k/f: "666 k",
    }
  steps: |
    - file: {path: @/d/new, content: "n\n"}
    - directory: {path: @/d, mode: 750, fileMode: "g-w,o=", recursive: true, keep: [k]}
    - line: {path: @/d/s/f, line: f, mode: 750}
  end:
    out: 666 o
    d: 750/
    d/l: -> ../out
    d/new: "640 n\n"
    d/s: 750/
    d/s/f: 750 f
    d/k: 777/
    d/k/f: 666 k
