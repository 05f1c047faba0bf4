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

file goes into a directory, and makes one that is named with a slash:
  start: { d: 750/ }
  files: { files/sub/s: a }
  steps: |
    - file: {path: @/d, source: sub/s}
      register: made
    - file: {path: @/e/f/, from: "{{ made.path }}"}
  end: { d: 750/, d/s: "644 a", e: 755/, e/f: 755/, e/f/s: "644 a" }
file replaces a link only if it is not to follow it:
  start: { f: "600 old", link: "-> f", kept: "-> f" }
  steps: |
    - file: {path: @/link, content: new, follow: false}
    - file: {path: @/kept, content: new, follow: false, onlyIfMissing: true}
  end: { f: "600 old", link: "644 new", kept: "-> f" }
file leaves one that exists, and starts a new one from its newMode:
  start: { a: "600 mine" }
  steps: |
    - file: {path: "@/{{ item }}", content: new, leaveExisting: true, newMode: 640, mode: "o=g", parents: true}
      loop: [a, d/b]
  end: { a: "600 mine", d: 755/, d/b: "644 new" }
file copies a directory with its modes and links, and a file with the same mode:
  start: { a: 750/, a/f: "700 x", a/l: "-> f", same: "644 " }
  steps: |
    - file: {path: @/b, from: @/a, recursive: true}
    - file: {path: @/c, from: @/a/, recursive: true}
    - file: {path: @/same, from: @/a/f, sameMode: true}
  end:
    {
      a: 750/,
      a/f: "700 x",
      a/l: "-> f",
      same: "700 x",
      b: 755/,
      b/a: 750/,
      b/a/f: "700 x",
      b/a/l: "-> f",
      c: 750/,
      c/f: "700 x",
      c/l: "-> f",
    }
file copies no directory into itself:
  start: { a: 755/ }
  steps: "- file: {path: @/a/b, from: @/a, recursive: true}"
  fails: cannot be copied into itself
file sets the mode of a directory, or removes one, only if told so:
  start: { a: 755/, b: 755/, b/f: "644 ", link: "-> a" }
  steps: |
    - file: {path: @/a, mode: 700, orDirectory: true}
    - file: {path: "@/{{ item }}", state: absent, recursive: true}
      loop: [b, link]
  end: { a: 700/ }
directory passes its mode to new parents, and to no program:
  start: { old: 755/ }
  files: { files/site/sub/f: a }
  steps: |
    - directory: {path: @/old/a/b, mode: 750, withParents: true}
    - directory: {path: @/old, source: site, mode: 700, fileMode: 640, programs: false, leaveExisting: true}
  end: { old: 755/, old/a: 750/, old/a/b: 750/, old/sub: 700/, old/sub/f: "640 a" }
link sets the mode of its target, and replaces an empty directory:
  start: { f: "644 a", d: 755/ }
  steps: |
    - link: {path: @/d, target: f, force: true, mode: 600}
    - link: {path: @/dangling, target: none, mode: 600}
  end: { f: "600 a", d: "-> f", dangling: "-> none" }
link replaces no directory with files in it:
  start: { d: 755/, d/f: "644 " }
  steps: "- link: {path: @/d, target: f, force: true}"
  fails: is a directory, not a link
link makes a hard one to a new file:
  steps: |
    - file: {path: @/f, content: a}
    - link: {path: @/g, target: f, hard: true}
    - stat: @/g
  end: { f: "644 a", g: "644 a" }
a hard link replaces no other file:
  start: { f: "644 a", g: "644 a" }
  steps: "- link: {path: @/g, target: f, hard: true}"
  fails: is a file, not a hard link
assemble joins the parts in order, each on a new line:
  start: { d: 755/, d/2: "644 b\n", d/.0: "644 no", d/3.off: "644 no", d/4: 755/ }
  steps: |
    - file: {path: @/d/1, content: a}
    - assemble: {path: @/all, from: @/d, match: '\d$', separator: "#"}
  end:
    {
      d: 755/,
      d/1: "644 a",
      d/2: "644 b\n",
      d/.0: "644 no",
      d/3.off: "644 no",
      d/4: 755/,
      all: "644 a\n#\nb\n",
    }
