import { describe, expect, test } from "vitest";
import { checkTaskBook } from "../../engine/check.ts";
import { MODULES } from "../../modules/index.ts";
import { taskBookOf, type Files } from "./support/job.ts";
import { logsOf, statuses, workbench } from "./support/workbench.ts";

const apply = (spec: string, files: Files) => workbench().apply(spec, { files });

function check(spec: string, files: Files) {
  const { problems, warnings } = checkTaskBook(taskBookOf(spec, files), MODULES);
  const brief = (all: typeof problems) =>
    all.map(({ at, message }) => `${at?.file}:${at?.line} ${message}`);
  return { problems: brief(problems), warnings: brief(warnings) };
}

describe("include", () => {
  test("finds a file beside the manifest, in steps/, and beside the including file", async () => {
    const report = await apply("steps: [{include: a.yaml}, {include: web/main.yaml}]", {
      "a.yaml": "- log: beside",
      "steps/web/main.yaml": "steps: [{include: part.yaml}, {include: empty.yaml}]",
      "steps/web/part.yaml": "- log: near",
      "steps/part.yaml": "- log: far",
      "steps/empty.yaml": "# nothing yet\n",
    });
    expect(logsOf(report)).toEqual(["beside", "near"]);
  });

  test("takes a templated path, and reads only the file that it becomes", async () => {
    const { report, reads } = await workbench().run(
      'steps: [{include: "os-{{ item }}.yaml", loop: [a, b], when: item != "b"}]',
      { files: { "steps/os-a.yaml": "- log: a", "steps/os-b.yaml": "- log: b" } },
    );
    expect(report.steps).toMatchObject([
      { log: "a" },
      { name: "include os-b.yaml", status: "skipped" },
    ]);
    expect(reads.filter((read) => read.includes("steps/"))).toEqual(["file:steps/os-a.yaml"]);
  });

  test.each([
    ["../../etc/passwd", "outside the TaskBook's folder"],
    ["/etc/passwd", "outside the TaskBook's folder"],
    ["other.yaml", 'there is no file "other.yaml"'],
  ])("refuses the path %s at its line", async (path, message) => {
    const spec = `vars: {path: ${path}}\nsteps: [{include: "{{ path }}"}]`;
    const { problem } = await apply(spec, { "steps/a.yaml": "[]" });
    expect(problem).toMatchObject({ message: expect.stringContaining(message), at: { line: 2 } });
  });

  test("points at the included file's own line", async () => {
    const { problem } = await apply("steps: [{include: a.yaml}]", {
      "steps/a.yaml": '- log: fine\n- log: "{{ nothing }}"',
    });
    expect(problem?.at).toMatchObject({ file: "book/steps/a.yaml", line: 2 });
    expect(problem?.remedy).toMatch(/ Included from site.yaml:1:9.$/);
  });

  test("may go round while its condition holds, up to the limit", async () => {
    const files = {
      "steps/down.yaml": `
params: {n: null}
steps: [{log: "{{ n }}"}, {include: down.yaml, vars: {n: "{{ n - 1 }}"}, when: n >= 1}]`,
    };
    const from = (n: number) => apply(`steps: [{include: down.yaml, vars: {n: ${n}}}]`, files);
    expect(logsOf(await from(3))).toEqual(["3", "2", "1"]);
    expect((await from(50)).status).toBe("succeeded");
    expect((await from(51)).problem?.message).toBe(
      "includes are nested more than 50 deep, going round steps/down.yaml -> steps/down.yaml",
    );
  });
});

describe("params", () => {
  const files = {
    "steps/site.yaml": `
params: {name: null, port: 80, url: "http://{{ name }}:{{ port }}"}
steps: [{log: "{{ url }}"}]`,
  };

  test("come from the including step's vars, or else their defaults, and nowhere else", async () => {
    const report = await apply(
      `
vars: {port: 1, name: global}
steps:
  - set: {url: assigned}
  - {include: site.yaml, vars: {name: a}}
  - {include: site.yaml, vars: {name: "{{ name }}", port: "{{ port + 1 }}"}}
  - {include: site.yaml, vars: {name: "{{ item }}", port: "{{ nothing | default(omit) }}"}, loop: [c]}`,
      files,
    );
    expect(logsOf(report)).toEqual(["http://a:80", "http://global:2", "http://c:80"]);
  });

  test("may be built on the loop item of the same name", async () => {
    const step = '{include: site.yaml, loop: [a], as: name, vars: {name: "x-{{ name }}"}}';
    expect(logsOf(await apply(`steps: [${step}]`, files))).toEqual(["http://x-a:80"]);
  });

  test("that are required are missed before the run, or on the node if the path is a template", async () => {
    const message = 'steps/site.yaml needs a value for its param "name"';
    const spec = (path: string) =>
      `vars: {name: x, file: site}\nsteps: [{include: "${path}.yaml"}]`;
    expect(check("steps: [{include: site.yaml, vars: {name: }}]", files).problems).toHaveLength(1);
    expect(check(spec("site"), files).problems).toEqual([`site.yaml:2 ${message}`]);
    expect((await apply(spec("{{ file }}"), files)).problem?.message).toBe(message);
  });

  test("that look misspelt get a warning", () => {
    const spec = "steps: [{include: site.yaml, vars: {name: a, prot: 1, helper: 2}}]";
    expect(check(spec, files)).toEqual({
      problems: [],
      warnings: ['site.yaml:1 steps/site.yaml has no param "prot"'],
    });
  });

  test("are worked out once, and trouble only those who read them", async () => {
    const report = await apply(
      `
steps:
  - {command: echo outer, register: out}
  - {include: a.yaml, vars: {given: "{{ out.stdout }}", unused: "{{ nothing }}"}}`,
      { "steps/a.yaml": '[{command: echo inner, register: out}, {log: "{{ given }}"}]' },
    );
    expect(logsOf(report)).toEqual(["outer"]);
  });

  test("keep what is set to them, while other names go on to later steps", async () => {
    const report = await apply(
      'vars: {port: 1}\nsteps: [{include: a.yaml}, {log: "{{ port }} {{ made }}"}]',
      {
        "steps/a.yaml": `
params: {port: 2}
steps: [{set: {port: "{{ port + 1 }}", made: yes}}, {log: "{{ port }}"}]`,
      },
    );
    expect(logsOf(report)).toEqual(["3", "1 yes"]);
  });
});

describe("the checker", () => {
  test("looks into every file that a step may name, in one pass", () => {
    const { problems } = check(
      `steps:
  - include: a.yaml
  - include: "os/{{ facts.os_family }}.yaml"
  - include: "arch/{{ facts.architecture }}.yaml"
  - loadVars: "{{ facts.os_family }}.yaml"
  - file: {path: /a, template: "{{ item }}.j2"}`,
      {
        "steps/a.yaml": "- {comand: a}\n- {log: a, notify: nobody}\n- include: b.yaml",
        "steps/b.yaml": "param: {}\nsteps: []",
        "steps/os/Suse.yaml": '- log: "{{ a | nofilter }}"',
        "vars/Suse.yaml": "a: 1\nnot-a-name: 2",
        "templates/t.j2": "\n{% if %}",
        "templates/other.txt": "{% if %}",
      },
    );
    expect(problems.map((problem) => problem.split(" ")[0])).toEqual([
      "book/steps/a.yaml:1",
      "book/steps/a.yaml:2",
      "book/steps/b.yaml:1",
      "book/steps/os/Suse.yaml:1",
      "book/templates/t.j2:2",
      "book/vars/Suse.yaml:2",
      "site.yaml:4",
    ]);
  });

  test("only warns about a file that nothing but its folder points to", () => {
    const spec = 'steps: [{file: {path: /a, template: "{{ item }}"}}]';
    const { problems, warnings } = check(spec, { "templates/go.tmpl": "{{ .Name }}" });
    expect([problems.length, warnings.length]).toEqual([0, 1]);
  });

  test("refuses a circle, and a chain past the limit however it branches", () => {
    const circle = { "a.yaml": "- include: b.yaml", "b.yaml": "- steps: [{include: a.yaml}]" };
    expect(check("steps: [{include: a.yaml}]", circle).problems).toEqual([
      expect.stringContaining("going round a.yaml -> b.yaml -> a.yaml"),
    ]);

    const chain = (length: number) =>
      Object.fromEntries(
        Array.from({ length }, (_, n) => {
          const next = `{include: ${n + 1}.yaml}`;
          return [`${n}.yaml`, n + 1 < length ? `[${next}, ${next}]` : "[]"];
        }),
      );
    expect(check("steps: [{include: 0.yaml}]", chain(18)).problems).toEqual([]);
    expect(check("steps: [{include: 0.yaml}]", chain(50)).problems).toEqual([
      "site.yaml:1 the run has more than 1 million steps and loop items",
    ]);
    expect(check("steps: [{include: 0.yaml}]", chain(51)).problems).toEqual([
      "book/49.yaml:1 includes are nested more than 50 deep",
    ]);
  });
});

describe("a plan", () => {
  const files = { "steps/a.yaml": '[{set: {x: 1}}, {file: {path: "{{ root }}/a", content: a}}]' };
  const plan = (steps: string) =>
    workbench().plan(`steps: [{command: echo a, register: out}, ${steps}, {log: "{{ x }}"}]`, {
      files,
    });

  test("lists the steps of an include that may not be reached as unknown", async () => {
    const report = await plan("{include: a.yaml, when: out.stdout == 'a'}");
    expect(statuses(report)).toBe("changed unknown unknown unknown");
  });

  test("does not call a name undefined that an unseen file may set", async () => {
    const report = await plan('{include: "{{ out.stdout }}.yaml"}');
    expect(report.status).toBe("succeeded");
    expect(statuses(report)).toBe("changed unknown unknown");
  });

  test("does not trust a default that an unseen file may replace", async () => {
    const report = await workbench().plan(
      `vars: {port: 80, other: 1}
steps: [{command: echo a, register: out}, {loadVars: "{{ out.stdout }}.yaml"}, {log: "{{ port }}"}, {log: "{{ other }}"}]`,
      { files: { "vars/a.yaml": "port: 443" } },
    );
    expect(statuses(report)).toBe("changed unknown unknown unchanged");
  });

  test("does not follow a circle whose end it cannot know", async () => {
    const again = "{include: a.yaml, when: out.rc == 1}";
    const files = { "a.yaml": `[{command: a, register: out}, ${again}, ${again}]` };
    const report = await workbench().plan("steps: [{include: a.yaml}]", { files });
    expect(statuses(report)).toBe("changed unknown unknown");
  });

  test("does not take an unknown item for an undefined one", async () => {
    const report = await plan(
      '{loop: "{{ out.stdout_lines }}", steps: [{set: {x: "{{ item }}"}, when: item is defined}]}',
    );
    expect(statuses(report)).toBe("changed unknown unknown");
  });
});
