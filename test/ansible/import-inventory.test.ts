import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { importProject, type Project } from "../cli/ansible/fleet-support.ts";
import { launch, ok } from "../support/cli.ts";
import { temporaryFolder, writeFiles } from "../support/temporary.ts";

const env = { LC_ALL: "C.UTF-8", ANSIBLE_INVENTORY_UNPARSED_FAILED: "1" };
const run = async (program: string, args: string[], cwd: string) =>
  (await ok(launch(program, args, { cwd, env }).ended)).stdout;

async function compare(files: Project, inventories: string[]) {
  const imported = await importProject(files, { inventories });
  const flags = inventories.flatMap((path) => ["-i", path]);
  const words = [...flags, "--playbook-dir", ".", "--list"];
  const { _meta, ...groups } = JSON.parse(await run("ansible-inventory", words, imported.folder));
  const hostsOf = (name: string): string[] => [
    ...(groups[name]?.hosts ?? []),
    ...(groups[name]?.children ?? []).flatMap(hostsOf),
  ];
  const hosts = [...new Set(hostsOf("all"))].sort();
  expect(imported.members("all")).toEqual(hosts);
  for (const name of Object.keys(groups).filter((it) => it !== "ungrouped")) {
    expect([name, imported.members(name)]).toEqual([name, [...new Set(hostsOf(name))].sort()]);
  }
  for (const host of hosts) {
    expect([host, imported.valuesOn(host)]).toEqual([host, _meta.hostvars[host] ?? {}]);
  }
}

const LITERALS =
  String.raw`1 -1 +1 010 00 1_000 0x1f 0o17 0b11 1.10 1e3 .5 5. 1.2.3 True true yes None
  [1,2] [a] ['a',(1,2),] {'a':{'b':None}} (1) 1,2 () 'x' "x" '1' "'1'" 'a''b' r'\n' '\x41\n\q' a\\b
  a=b 1#2 'a#b' a;b [] {} --1 é`.split(/\s+/);

test("INI's values, ranges and ports are read as Ansible reads them", async () => {
  const lines = LITERALS.map((text, index) => `v${index}=${text}`);
  const hosts = [
    "lone\n[web]\nweb[08:11:2].example.com:2222 x=1\nrack[1:2]-[a:b]\nweb08.example.com:22",
    ...lines.map((line, index) => `h${index} ${line}`),
    "spaced a='one two' b=\"[1, 'x y']\" c=one\\ two d= # e=1",
    "[db:vars]\na = one two \nb=1 # note\nc=x # note\nd=",
    ...lines,
    "[db]\ndb1\n[empty]\n[db1]\n[late]\ndb1 goes=to_the_group",
  ];
  const site = "- {hosts: all, tasks: [{debug: {msg: '{{ ansible_port }}'}}]}";
  await compare({ hosts: hosts.join("\n"), "site.yml": site }, ["hosts"]);
});

const GROUPS = ["a", "B", "c", "d", "e"];
const HOSTS = ["h1", "h2", "h3"];
const names = fc.subarray(["x", "y", "z", "w"], { minLength: 1 });
const source = fc.record({
  isYaml: fc.boolean(),
  groups: fc.shuffledSubarray(GROUPS, { minLength: 2 }),
  bodies: fc.array(
    fc.record({
      hosts: fc.shuffledSubarray(HOSTS),
      children: fc.subarray(GROUPS),
      priority: fc.option(fc.integer({ min: 0, max: 3 }), { freq: 2 }),
      vars: fc.subarray(["x", "y", "z", "w", "p", "q"]),
      hostVars: fc.subarray(["w", "q"], { maxLength: 1 }),
    }),
    { minLength: GROUPS.length, maxLength: GROUPS.length },
  ),
});
const varsFile = fc.tuple(
  fc.constantFrom("one/", "two/", ""),
  fc.constantFrom(
    ...["all", "all", "ungrouped", ...GROUPS].map((it) => `group_vars/${it}`),
    ...HOSTS.slice(1).map((it) => `host_vars/${it}`),
  ),
  fc.constantFrom(".yml", ".yaml", ".json", "/1.yml", "/2", "/sub/0.yml", "/3.txt"),
  names,
);
const project = fc.tuple(source, source, fc.array(varsFile, { maxLength: 9, size: "max" }));

/** One run of Ansible takes all cases, each with hosts and groups of its own. */
test("the winning values are Ansible's, and nothing ties", async () => {
  const files: Project = {};
  let count = 0;
  for (const [index, [first, second, vars]] of fc
    .sample(project, { seed: 7, numRuns: 40 })
    .entries()) {
    const own = (name: string) => (/^(all|ungrouped)$/.test(name) ? name : `${name}_${index}`);
    const valuesOf = (keys: string[]) => Object.fromEntries(keys.map((key) => [own(key), ++count]));
    for (const [folder, { isYaml, groups, bodies }] of Object.entries({
      one: first,
      two: second,
    })) {
      const all = groups.map((name, at) => {
        const { hosts, children, priority, vars, hostVars } = bodies[at]!;
        const below = children.filter((it) => groups.includes(it));
        return {
          name: own(name),
          hosts: hosts.map((it) => [own(it), valuesOf(hostVars)] as const),
          children: below.filter((it) => GROUPS.indexOf(it) > GROUPS.indexOf(name)).map(own),
          vars: {
            ...valuesOf(vars),
            ...(priority !== null && { ansible_group_priority: priority }),
          },
        };
      });
      const pairs = (values: object) => Object.entries(values).map((it) => it.join("="));
      const asIni = all.flatMap(({ name, hosts, children, vars }) => [
        [`[${name}]`, ...hosts.map(([host, values]) => [host, ...pairs(values)].join(" "))],
        [`[${name}:children]`, ...children, `[${name}:vars]`, ...pairs(vars)],
      ]);
      const asYaml = all.map(({ name, hosts, children, vars }) => {
        const below = Object.fromEntries(children.map((it) => [it, null]));
        return [name, { hosts: Object.fromEntries(hosts), children: below, vars }];
      });
      files[`${folder}/${index}${isYaml ? ".yml" : ""}`] = isYaml
        ? JSON.stringify(Object.fromEntries(asYaml))
        : asIni.flat().join("\n");
    }
    for (const [folder, path, ending, keys] of vars) {
      const name = path.replace(/\w+$/, own);
      const isShared = name === path;
      files[folder + name + (isShared ? `/${count}.yml` : ending)] = JSON.stringify(valuesOf(keys));
    }
  }
  await compare(files, ["one", "two", "extra1,h1_0,"]);
});

test("a play's hosts are Ansible's", async () => {
  const hosts = `lone\n[web]\nweb3\nweb[1:2]\n[db]\ndb1.example.com\nweb2\n[eu]\nweb1\ndb1.example.com
    [prod:children]\ndb\nweb\n[none]`;
  const patterns = [
    ...String.raw`all * web web:db web,db web:&eu all:!web !db &eu:web prod:!eu:&web web* *.com w?b[13]*
    ~(web|db)\d web[0] web[-1] web[0:1] web[1:] web[1:0] prod[1] all[0] ungrouped none lone missing
    web:!missing web:&missing web:!web[0]`.split(/\s+/),
    ["web3", "eu"],
    "web1 db",
    "{{ target | default('db') }}",
    "{{ groups.web | last }}",
    "{{ own }}",
  ];
  const plays = patterns.map((it, index) => ({
    name: `p${index}`,
    hosts: it,
    vars: { own: "eu" },
  }));
  const files = { hosts, "site.yml": JSON.stringify(plays) };
  const imported = await importProject(files, { inventories: ["hosts"] });
  const words = ["-i", "hosts", "site.yml", "--list-hosts"];
  const listed = (await run("ansible-playbook", words, imported.folder)).split("play #").slice(1);
  expect(patterns.map((it, index) => [it, imported.nodesOf("TaskBook", `p${index}`)])).toEqual(
    listed.map((text, index) => [patterns[index], text.match(/(?<=^ {6})\S+/gm)?.sort() ?? []]),
  );
});

test("what ansible-vault has encrypted comes out as Ansible renders it", async () => {
  const folder = temporaryFolder();
  const plain = {
    "group_vars/all.yml":
      "port: 54321\nurl: \"db://{{ who }}:{{ 'pass-one' | upper }}@far\"\nusers: [{key: pass-two}]",
    "files/key": "-----BEGIN-----\n{{ pass-three }}\n\n",
    "files/localhost.p12": Buffer.from([0, 255, 10, 200]),
    "templates/conf.j2": `  pass-four {# pass-five #}\n{% for it in users -%}\n  {{ it['key'] }}, {{ 'a\\tb' }}\n{% endfor %}\n{% raw %}\n{{ pass-six }}\n{% endraw %}\n{{ url }} {{ port + 1 }} {{ inline }} <{{ lookup('file', 'key') }}>\n`,
  };
  writeFiles(folder, { ...plain, first: " first password\n", second: "sécond\n" });
  const vault = (...words: string[]) => run("ansible-vault", words, folder);
  await vault("encrypt", "--vault-password-file", "first", ...Object.keys(plain));
  const inline = await vault(
    "encrypt_string",
    "--vault-id",
    "prod@second",
    "pass-seven",
    "-n",
    "inline",
  );
  const files = {
    ...Object.fromEntries(
      [...Object.keys(plain), "first", "second"].map((it) => [
        it,
        readFileSync(join(folder, it), "utf8"),
      ]),
    ),
    "host_vars/localhost.yml": `who: me\n${inline}`,
    "site.yml": `
      - hosts: localhost
        gather_facts: false
        tasks:
          - copy: {src: key, dest: "{{ to }}/key"}
          - copy: {src: "{{ inventory_hostname }}.p12", dest: "{{ to }}/p12"}
          - template: {src: conf.j2, dest: "{{ to }}/conf"}`,
  };
  const imported = await importProject(files, {
    vault: { vaultPasswordFile: ["first", "second"] },
  });
  expect(imported.allText).not.toMatch(/pass-|54321|far/);

  const [theirs, ours] = [temporaryFolder(), temporaryFolder()];
  const words = [
    "site.yml",
    "-i",
    ",",
    "-e",
    `to=${theirs}`,
    "--vault-id",
    "first",
    "--vault-id",
    "second",
  ];
  await run("ansible-playbook", words, imported.folder);
  const { stdout } = await ok(imported.apply("--diff", "--var", `to=${ours}`));
  expect(stdout).not.toMatch(/pass-/i);
  for (const name of ["key", "p12", "conf"]) {
    const [own, wanted] = [ours, theirs].map((it) => [
      statSync(join(it, name)).mode,
      readFileSync(join(it, name), "latin1"),
    ]);
    expect(own).toEqual(wanted);
  }
});
