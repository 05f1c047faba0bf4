import { describe, expect, test } from "vitest";
import { readKeyValues } from "../../../cli/ansible/tasks/key-values.ts";
import { importProject, playOf } from "./project.ts";

const withDefaults = (text: string | Uint8Array) =>
  importProject({ "web/defaults/main.yml": text }, "web");
const DEFAULTS = "roles/web/defaults/main.yml";

describe("values", () => {
  test("mean what they do in YAML 1.1, and a surprising one is reported", async () => {
    const { yaml, findings } = await withDefaults(`enabled: yes
country: NO
version: 1.10
ports: 22:22
umask: 027
big: 1_000
exponent: 1e3
quoted: "no"
day: 2024-01-02
nothing: ~
`);
    expect(yaml(DEFAULTS)).toEqual({
      enabled: true,
      country: false,
      version: 1.1,
      ports: 1342,
      umask: 23,
      big: 1000,
      exponent: "1e3",
      quoted: "no",
      day: "2024-01-02",
      nothing: null,
    });
    expect(
      findings.map((it) => /:(\d+) Ansible reads (\S+) as (\S+),/.exec(it)?.slice(1).join(" ")),
    ).toEqual(["2 NO false", "3 1.10 1.1", "4 22:22 1342", "5 027 23", "6 1_000 1000"]);
  });

  test("of a key that is given twice the last wins, and that is reported", async () => {
    const { yaml, findings } = await withDefaults("port: 1\nport: 2\n");
    expect(yaml(DEFAULTS)).toEqual({ port: 2 });
    expect(findings).toEqual([expect.stringContaining('main.yml:2 "port" is given twice')]);
  });

  test("anchors, merges and !unsafe are kept", async () => {
    const { text } = await withDefaults("base: &b {a: 1}\nmore: {<<: *b, c: !unsafe '{{ x }}'}\n");
    expect(text(DEFAULTS)).toBe('base:\n  a: 1\nmore:\n  a: 1\n  c: !unsafe "{{ x }}"\n');
  });

  test("brackets and quotes may go on at any indentation", async () => {
    const { yaml } = await withDefaults(`site:
  names: [it's, "a]",
  b, # why not [
c]
  motto: "one
  two"
  last: {k: 'x
y'}
`);
    expect(yaml(DEFAULTS).site).toEqual({
      names: ["it's", "a]", "b", "c"],
      motto: "one two",
      last: { k: "x y" },
    });
  });

  test.each([
    ["CRLF and a byte-order mark", Buffer.from("\uFEFF---\r\n# why\r\nmotd: |\r\n  a\r\n  b\r\n")],
    ["UTF-16", Buffer.from("\uFEFF# why\nmotd: |\n  a\n  b\n...\n", "utf16le")],
  ])("a file saved with %s reads like a clean one", async (_, saved) => {
    expect((await withDefaults(saved)).text(DEFAULTS)).toBe("# why\nmotd: |\n  a\n  b\n");
  });
});

describe("comments", () => {
  test("of variables stay where they were", async () => {
    const written = `# The web server.

# Where it listens.
port: 80 # not 443
sites: []
# - name: example
#
#   root: /srv

users:
  # The first.
  - name: deploy # no shell
    motd: |
      # not a comment
# The end.
`;
    expect((await withDefaults(written)).text(DEFAULTS)).toBe(written);
  });

  test("of plays and tasks are all kept", async () => {
    const { text } = await importProject({
      "site.yml": `# one
- hosts: all # two
  # three
  gather_facts: no # four
  vars:
    # five
    port: 80
  tasks:
    # six
    - name: say # seven
      # eight
      debug:
        msg: hello # nine
      # ten
      with_items:
        - a # eleven
      when: port > 1 # twelve
    - block: # thirteen
        # fourteen
        - mystery: # fifteen
  # sixteen
  handlers:
    # seventeen
    - name: h
      debug:
# eighteen
`,
    });
    const words = `one two three four five six seven eight nine ten eleven twelve thirteen fourteen
      fifteen sixteen seventeen eighteen`.split(/\s+/);
    expect(
      words.filter((word) => text("site.yaml").split(new RegExp(`# ${word}$`, "m")).length !== 2),
    ).toEqual([]);
  });
});

describe("key=value", () => {
  test.each([
    ["a=1 b='x y' c=\"p 'q'\"", { a: "1", b: "x y", c: "p 'q'" }, ""],
    ["a={{ x | default('y z') }}/b c=", { a: "{{ x | default('y z') }}/b", c: "" }, ""],
    [
      "line='a=b\\tc' regexp=^\\s*a\n  mode=0644",
      { line: "a=b\tc", regexp: "^\\s*a", mode: "0644" },
      "",
    ],
    ['msg="say \\"hi\\" twice"', { msg: 'say "hi" twice' }, ""],
    ["other.yml port=80", { port: "80" }, "other.yml"],
  ])("%s", (text, pairs, rest) => {
    expect(readKeyValues(text)).toEqual({ pairs: new Map(Object.entries(pairs)), rest });
  });

  test("in a command, only its own keys are taken out of the text", () => {
    expect(
      readKeyValues("chdir=/tmp A=1 dd  if=x 'creates=y'\nls creates=/z", ["chdir", "creates"]),
    ).toEqual({
      pairs: new Map([
        ["chdir", "/tmp"],
        ["creates", "/z"],
      ]),
      rest: "A=1 dd  if=x 'creates=y'\nls",
    });
  });

  test("every way to name a module and its arguments gives the same step", async () => {
    const { specs } = await importProject({
      "site.yml": playOf(`
- debug: msg="a b"
- ansible.builtin.debug: {msg: a b}
- action: debug msg="a b"
- action: {module: debug, msg: a b}
- debug:
  args: {msg: a b}
- debug:
  module_defaults: {ansible.builtin.debug: {msg: a b}}`),
    });
    expect(specs()[0].steps).toEqual(Array(6).fill({ log: "a b" }));
  });
});
