// What the translation writes and reports. That it means the same is shown in test/ansible.
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { fromPlain } from "../../../apis/values/plain.ts";
import { Sourced } from "../../../apis/values/source.ts";
import { Knowledge } from "../../../cli/ansible/knowledge.ts";
import { Output } from "../../../cli/ansible/output/output.ts";
import { contentOf } from "../../../cli/ansible/output/writing.ts";
import { Report } from "../../../cli/ansible/report.ts";
import { Settings } from "../../../cli/ansible/settings.ts";
import * as templates from "../../../cli/ansible/templates/index.ts";
import { isExpression, nodesIn, parsed, Source } from "../../../cli/ansible/templates/source.ts";
import { SealingVault } from "../../../cli/ansible/vault/index.ts";
import { Passwords } from "../../../cli/ansible/vault/passwords.ts";
import { compileExpression, compileTemplate } from "../../../engine/template/index.ts";
import { contextOf, problemOf, render } from "../../engine/template/support.ts";

const VARIABLES = { port: 80, on: true, word: "no", title: "web", list: [1], ansible_pool: "a" };
const HOSTS = {
  web1: { rack: 1, url: "//{{ inventory_hostname }}:{{ rack }}/{{ ansible_fqdn }}" },
  db1: { rack: 2, ansible_host: "192.0.2.2" },
};

const written = (value: unknown) => new Sourced(fromPlain(value));

function project(hosts: Record<string, object> = {}) {
  const [knowledge, report, output] = [new Knowledge(), new Report(), new Output()];
  for (const [name, value] of Object.entries(VARIABLES)) knowledge.define(name, fromPlain(value));
  for (const [host, values] of Object.entries(hosts)) {
    knowledge.defineHost(host, new Map(written(values).entries()));
    for (const [name, { value }] of written(values).entries()) knowledge.define(name, value);
  }
  knowledge.assign("made", "command");
  knowledge.assign("package_facts", "package_facts");
  const importing = {
    knowledge,
    report,
    output,
    settings: new Settings("/"),
    vault: new SealingVault(new Passwords(), knowledge),
  };
  const site = { importing, role: "web", at: { file: "t.j2", line: 1, column: 1 } };
  return {
    site,
    file: (text: string) => templates.translateFile(text, site),
    findings: () => report.all.map(({ kind, at, message }) => `${kind} ${at?.line} ${message}`),
    added(path: string) {
      templates.finishTemplates(site);
      return contentOf(output.files.get(path)!).toString();
    },
  };
}

test("the text of each expression is found again", () => {
  const cases = ["jinja", "ansible"].flatMap((name) => {
    const path = new URL(`../../engine/template/${name}-cases.json`, import.meta.url);
    return JSON.parse(readFileSync(path, "utf8")).cases as { template: string }[];
  });
  const shape = (node: object) =>
    JSON.stringify(node, (key, it) => {
      if (["lineno", "colno", "isGlobal"].includes(key)) return undefined;
      return typeof it === "bigint" ? `${it}` : it;
    });
  const origin = { at: undefined, isFile: true };
  const sources = cases.flatMap((it) => parsed(() => Source.ofTemplate(it.template, origin)) ?? []);
  const lost = sources.flatMap((source) => {
    const nodes = nodesIn(source.root).filter(isExpression);
    const negated = nodes.flatMap((it) =>
      it.typename === "Not" && source.isInfix(it) ? it.target : [],
    );
    return nodes
      .filter((node) => !negated.includes(node) && !source.text.startsWith("#jinja2"))
      .filter((node) => shape(Source.ofExpression(source.textOf(node)).root) !== shape(node))
      .map((node) => source.textOf(node));
  });
  expect(sources.length).toBeGreaterThan(300);
  expect(lost).toEqual([]);
});

test.each([
  [
    "a\r\n{{-ansible_system|lower-}} {# ansible_system #}",
    "a\r\n{{-facts.system|lower-}} {# ansible_system #}",
  ],
  [
    "#jinja2: variable_start_string:'[[', variable_end_string:']]'\n[[ ansible_fqdn ]] {{ ansible_fqdn }}",
    "#jinja2: variable_start_string:'[[', variable_end_string:']]'\n[[ facts.fqdn ]] {{ ansible_fqdn }}",
  ],
  [
    "{{ item.0.node }} {{ ansible_pool }} {{ ansible_unheard_of }}",
    "{{ item.0.node }} {{ ansible_pool }} {{ ansible_unheard_of }}",
  ],
  ["{{ ansible_eth0 }} {{ ansible_uplink.ipv4 }}", "{{ facts.eth0 }} {{ facts.uplink.ipv4 }}"],
  [
    "{{ ansible_facts.packages }} {{ packages }} {{ ansible_facts.services }}",
    "{{ package_facts.packages }} {{ package_facts.packages }} {{ facts.services }}",
  ],
  ["{{ 'packages' not in ansible_facts }}", "{{ package_facts.packages is undefined }}"],
  ["{% import 'a' as run %}{{ run.a() }}", "{% import 'a' as my_run %}{{ my_run.a() }}"],
  ["{{ ansible_local.a }}", "{{ facts.local_ansible.a }}"],
  ["{{ hostvars[h]['ansible_' + nic].ipv4 }}", "{{ nodes[h].facts[nic].ipv4 }}"],
  ["{{ hostvars[inventory_hostname].made }}", "{{ made }}"],
  ["{{ groups.all[0] }} {{ groups.web }}", "{{ (nodes | list)[0] }} {{ groups.web }}"],
  ["{{ hostvars[\nh\n].ansible_fqdn }}", "{{ nodes[h].facts.fqdn\n\n }}"],
  ["{% set ansible_fqdn = 1 %}{{ ansible_fqdn }}", "{% set ansible_fqdn = 1 %}{{ ansible_fqdn }}"],
  ["{% do list.append(1) %}", "{% set _ = list.append(1) %}"],
])("the file %j becomes %j, with nothing to report", (text, translated) => {
  const { file, findings } = project();
  expect([file(text), findings()]).toEqual([translated, []]);
});

test.each([
  ["{{ role_path }}/tasks/a.yml", "roles/web/steps/a.yml"],
  ["{{ playbook_dir }}/files/{{ title }}", "./files/{{ title }}"],
  ["{{ port + 1 }}", "{{ port + 1 }}"],
  ["[{{ title }}]", "[{{ title }}]"],
  ["{{ ansible_managed | default('mine') }}", "{{ undef() | default('mine') }}"],
])("the parameter %j becomes %j", (text, translated) => {
  expect(templates.translate(written(text), project().site)).toBe(translated);
});

test.each([
  ["on and port and not list and made is changed", "on and port and not list and made is changed"],
  ["unset | default(false)", "unset | default(false)"],
  ["not title", "not title"],
  ["on and title", "on and title is truthy"],
  ["not word", "not word is truthy"],
  ["made.stdout", "made.stdout is truthy"],
  ["{{ port }} > 1", "port > 1"],
  ["'{{ title }}.conf' in list", "(title ~ '.conf') in list"],
])("the condition %j becomes %j", (text, translated) => {
  expect(templates.translateCondition(written(text), project().site)).toBe(translated);
});

test("a number is made text only in a variable where that shows", () => {
  const { site, file } = project();
  file("{{ shown }} {{ counted | int + 1 }} {{ compared == '81' }}");
  const sum = "{{ port + 1 }}";
  const variables = written({ shown: sum, counted: sum, compared: sum });
  expect([...templates.translateVariables(variables, site).values()]).toEqual([
    sum,
    sum,
    "{{ (port + 1) | reread }}",
  ]);
});

describe("what tend lacks is reported, and fails only when it is reached", () => {
  test.each([
    ["1 | mine", 'unknown filter "mine"'],
    ["[1] | select('mine')", 'unknown test "mine"'],
    ["'/a' is not mount", 'the test "mount" looks at'],
    ["lookup('dig', 'example.com')", 'the lookup "dig" uses the network'],
    [
      "lookup('file', '~/.ssh/id.pub')",
      '"file" looks for ~/.ssh/id.pub, which is on the controller',
    ],
    ["lookup('password', 'kept/' ~ made.stdout)", 'the lookup "password" names a file that only'],
    ["'/etc/a' is file", '"file" looks for /etc/a'],
    [`lookup("file", lookup("env", "HOME") ~ "/a")`, '"file" looks for lookup("env", "HOME")'],
    ["ansible_devices", 'tend does not have the fact "devices"'],
    ["hostvars.db1.ansible_env", 'a node does not show its fact "env"'],
    ["hostvars.db1.made", 'a node cannot read the "made"'],
    ["ansible_config_file", 'tend has nothing like "ansible_config_file"'],
  ])("%s", (expression, reason) => {
    const { file, findings } = project();
    const text = file(
      `{% if on %}\n{{ [${expression}] | first | default('hidden') }}{% endif %}ok`,
    );
    const node = fromPlain({ name: "web1" });
    expect(findings()).toEqual([expect.stringContaining(`gap 2 ${reason}`)]);
    expect(render(text, { on: false })).toBe("ok");
    expect(problemOf(() => render(text, { on: true, node })).message).toContain(reason);
  });

  test("a syntax error", () => {
    const { file, findings, site } = project();
    const reason = 'a template cannot be converted: "if" is never closed';
    expect(problemOf(() => render(file("{# a #}\n{% if on %}"))).message).toBe(reason);
    expect(findings()).toEqual([`gap 2 ${reason}`]);
    const condition = String(templates.translateCondition(written("a ="), site));
    const compiled = compileExpression(condition, { at: undefined, isFile: false });
    expect(problemOf(() => compiled.evaluate(contextOf())).message).toMatch(/cannot be converted/);
  });
});

test("other hosts' values are written out, each as that host sees it", () => {
  const { file, added } = project(HOSTS);
  expect(
    file("{{ hostvars[h].url }} {{ groups.all | map('extract', hostvars, 'ansible_host') }}"),
  ).toBe("{{ url_by_host[h] }} {{ groups.all | map('extract', ansible_host_by_host) }}");
  expect(added("variables.yaml").split("values:\n")[1]).toBe(`    url_by_host:
      web1: //{{ 'web1' }}:{{ rack_by_host['web1'] }}/{{ nodes['web1'].facts.fqdn }}
    ansible_host_by_host:
      db1: 192.0.2.2
    rack_by_host:
      web1: 1
      db1: 2
`);
});

test("a password that each host has for itself is in a Secret that only it may read", () => {
  const { file, added } = project(HOSTS);
  expect(file("{{ lookup('password', 'kept/' + inventory_hostname + '/db length=15') }}")).toBe(
    "{{ secrets['passwords-' ~ node.name].of_db }}",
  );
  expect(added("secrets.yaml")).toMatch(
    /passwords-db1\nspec:\n {2}target:\n {4}nodes: \[db1\]\n.*\n {4}of_db:\n {6}length: 15/,
  );
});

test("a URL that is looked up becomes a computed variable", () => {
  const { file, added } = project();
  expect(file("{{ query('url', 'https://example.com/keys') }}")).toBe(
    "{{ url_example_com_keys.splitlines() }}",
  );
  expect(added("variables.yaml")).toMatch(
    /url_example_com_keys:\n +http:\n +url: https:\/\/example.com\/keys\n.*\n +once: run/,
  );
});

test.each([
  String.raw`it's "a" \1 \d \\' \n\ `.trim(),
  "a\r\nb",
  "{{ 'x' }}-{% if on %}{{ port }}{% endif %}",
  String.raw`{{ 'ab' | regex_replace('(a)', '\1\1') }}`,
])("%j is the same as an expression, in a parameter and in a condition", (text) => {
  const [origin, context] = [{ at: undefined, isFile: false }, contextOf({ on: true, port: 80n })];
  const expression = templates.expressionOf(text);
  const wanted = compileTemplate(text, origin).render(context);
  expect(compileTemplate(`{{ ${expression} }}`, origin).render(context)).toBe(wanted);
  expect(compileExpression(expression, origin).evaluate(context)).toBe(wanted);
});
