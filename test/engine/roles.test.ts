import { describe, expect, test } from "vitest";
import { checkTaskBook } from "../../engine/check.ts";
import { MODULES } from "../../modules/index.ts";
import { layerOf, taskBookOf, type Files } from "./support/job.ts";
import { logsOf, statuses, workbench } from "./support/workbench.ts";

async function logs(spec: string, files: Files, inputs = {}) {
  const report = await workbench().apply(spec, { files, inputs });
  expect(report.problem).toBeUndefined();
  return logsOf(report);
}

function check(spec: string, files: Files) {
  const { problems, warnings } = checkTaskBook(taskBookOf(spec, files), MODULES);
  return [...problems, ...warnings].map(({ at, message }) => `${at?.file}:${at?.line} ${message}`);
}

describe("files", () => {
  test("each part is optional, and a file's name may be a template without its ending", async () => {
    const spec = `steps:
    - role: bare
    - role: {name: "{{ item }}", steps: "set{{ 'up' }}", defaults: other.yaml}
      loop: [web]`;
    const files = {
      "roles/bare/defaults/main.yml": "a: 1",
      "roles/web/steps/main.yml": "- fail: not this",
      "roles/web/steps/setup.yaml": '- log: "{{ a }} {{ b }}"',
      "roles/web/defaults/other.yaml": "b: 2",
    };
    expect(await logs(spec, files)).toEqual(["1 2"]);
  });

  test("are looked for in the role, then in those around it, then beside the manifest", async () => {
    const { apply, read } = workbench();
    const files = {
      "roles/outer/steps/main.yml": "- role: inner",
      "roles/outer/steps/hook.yml": "- log: outer hook",
      "roles/outer/templates/page.j2": "outer page",
      "roles/outer/templates/part.j2": "outer part",
      "roles/inner/steps/main.yml": `
        - file: {path: "{{ root }}/page", template: page.j2}
          notify: copy
        - include: hook.yml
        - include: sub/more.yml`,
      "roles/inner/steps/sub/more.yml": `
        - loadVars: ../vars/more.yml
        - loadVars: "{{ lookup('first_found', ['no.yml', '../vars/last.yml']) }}"
        - log: "{{ more }} {{ last }} {{ lookup('file', 'near') }} {{ query('fileglob', '*.conf') }}"`,
      "roles/inner/steps/sub/near": "beside",
      "roles/inner/vars/more.yml": "more: 1",
      "roles/inner/vars/last.yml": "last: 2",
      "roles/inner/files/a.conf": "inner a",
      "roles/inner/handlers/main.yml":
        '- {name: copy, file: {path: "{{ root }}/a", source: a.conf}}',
      "roles/inner/templates/page.j2": "{% include 'part.j2' %}, {% include 'end.j2' %}",
      "templates/part.j2": "top part",
      "templates/end.j2": "top end",
      "files/b.conf": "",
    };
    const spec = `steps: [{role: outer}, {log: "{{ lookup('file', 'roles/inner/files/a.conf') }}"}]`;
    expect(logsOf(await apply(spec, { files }))).toEqual([
      "outer hook",
      "1 2 beside ['roles/inner/files/a.conf']",
      "inner a",
    ]);
    expect([read("page"), read("a")]).toEqual(["outer part, top end", "inner a"]);
    expect(check(spec, files)).toEqual([]);
  });

  test("first_found can keep to one folder, and a template finds those beside it", async () => {
    const files = {
      "roles/web/steps/main.yml": `- include: "{{ lookup('first_found', 'os.yml', folder='steps') }}"`,
      "roles/web/steps/os.yml": `- log: "{{ lookup('template', 'etc/page.j2') }}"`,
      "roles/web/vars/os.yml": "a: 1",
      "roles/web/templates/etc/page.j2": "{% include 'part.j2' %}",
      "roles/web/templates/etc/part.j2": "beside",
    };
    expect(await logs("steps: [{role: web}]", files)).toEqual(["beside"]);
  });

  test("a role from a Repository has that Repository's roles and files", async () => {
    const files = {
      "<git:lib:>/steps/all.yml": "- role: web",
      "<git:lib:>/roles/web/steps/main.yml": `- log: "{{ lookup('file', 'a') }} {{ lookup('file', 'b') }}"`,
      "<git:lib:>/roles/web/files/a": "role",
      "<git:lib:>/files/b": "repository",
      "roles/web/steps/main.yml": "- log: own",
    };
    const spec = "steps: [{include: {repository: lib, path: steps/all.yml}}, {role: web}]";
    expect(await logs(spec, files)).toEqual(["role repository", "own"]);
  });

  test("a run depends on those that it reads, or would if they were there", async () => {
    const files = { "roles/web/defaults/main.yaml": "a: 1", "roles/web/files/unused": "" };
    const { reads } = await workbench().run("steps: [{role: web, when: false}]", { files });
    expect(reads).toContain("file:roles/web/defaults/main.yaml");
    expect(reads).toContain("file:roles/web/vars/main.yml");
    expect(reads.filter((it) => it === "files" || it.endsWith("unused"))).toEqual([]);
  });

  test.each([
    ["role: wbe", 'site.yaml:1 there is no role "wbe" in roles/ beside the manifest'],
    ["role: ../web", 'site.yaml:1 there is no role "../web" in roles/ beside the manifest'],
    ["role: {name: web, vars: x}", 'site.yaml:1 the role "web" has no file "x" in its vars/'],
    ["role: {name: web, tasks: x}", 'site.yaml:1 role has no field "tasks"'],
    ["role: {steps: x}", 'site.yaml:1 role needs a value for "name"'],
    [
      "role: {name: web, handlers: bad}",
      "book/roles/web/handlers/bad.yml:1 this handler has no name",
    ],
    ["role: {name: web, steps: loop}", expect.stringContaining("nested more than 50 deep")],
    ["role: {name: web, steps: out}", expect.stringContaining("is outside the TaskBook's folder")],
    [
      "role: {name: web, steps: lost}",
      'book/roles/web/steps/lost.yml:1 there is no file "x" in roles/web/files/, beside the manifest or in files/',
    ],
  ])("check refuses %s", (step, problem) => {
    const files = {
      "roles/web/handlers/bad.yml": "- log: a",
      "roles/web/steps/loop.yml": "- role: {name: web, steps: loop}",
      "roles/web/steps/out.yml": "- file: {path: /a, source: ../../../../etc/passwd}",
      "roles/web/steps/lost.yml": "- file: {path: /a, source: x}",
    };
    expect(check(`steps: [{${step}}]`, files)).toEqual([problem]);
  });
});

describe("variables", () => {
  const NAMES = "abcdefghi".split("");
  const from = (start: number, word: string) =>
    `{${NAMES.slice(start)
      .map((name) => `${name}: ${word}`)
      .join(", ")}}`;

  test("each rank beats those before it", async () => {
    const spec = `
      vars: ${from(1, "vars")}
      locals: ${from(3, "locals")}
      steps:
      - set: ${from(7, "set")}
      - {role: web, vars: ${from(8, "given")}}`;
    const files = {
      "roles/web/defaults/main.yml": from(0, "default"),
      "roles/web/vars/main.yml": from(4, "role"),
      "roles/web/steps/main.yml": `
        - set: {i: later}
        - {log: "{{ [${NAMES.join()}] | join(' ') }}", locals: ${from(5, "step")}}`,
    };
    const variables = [layerOf("all", `values: ${from(2, "variable")}`)];
    const overrides = new Map(NAMES.slice(6).map((name) => [name, "flag"]));
    expect(await logs(spec, files, { variables, overrides })).toEqual([
      "default vars variable locals role step flag set given",
    ]);
  });

  const files = Object.fromEntries(
    ["a", "b", "hidden"].flatMap((name) => [
      [`roles/${name}/defaults/main.yml`, `{weak: ${name}, only_${name}: 1}`],
      [`roles/${name}/vars/main.yml`, `strong: ${name}`],
      [`roles/${name}/steps/main.yml`, "- include: show.yml"],
    ]),
  );
  files["steps/show.yml"] =
    `- log: "{{ weak | default('-') }} {{ strong | default('-') }} {{ query('varnames', '^only_') | sort | join }}"`;

  test("the locals around a role beat its vars", async () => {
    const spec = "steps: [{steps: [{role: a}], locals: {strong: group}}]";
    expect(await logs(spec, files)).toEqual(["a group only_a"]);
  });

  test("all steps see a role's, unless it is private, and its own win inside it", async () => {
    const spec = `steps:
    - include: show.yml
    - role: a
    - steps: [{role: b, when: false}]
    - role: {name: hidden, private: true}
    - include: show.yml`;
    expect(await logs(spec, files)).toEqual([
      "b b only_aonly_b",
      "a a only_aonly_b",
      "hidden hidden only_aonly_bonly_hidden",
      "b b only_aonly_b",
    ]);
  });

  test("a private role keeps those of the roles that it runs to itself", async () => {
    const more = { "roles/outer/steps/main.yml": "[{include: show.yml}, {role: a, when: false}]" };
    const spec = "steps: [{role: {name: outer, private: true}}, {include: show.yml}]";
    expect(await logs(spec, { ...files, ...more })).toEqual(["a a only_a", "- - "]);
  });

  test("one whose name is a template is seen from its turn on", async () => {
    const spec = `steps: [{include: show.yml}, {role: "{{ 'a' }}"}, {include: show.yml}]`;
    expect(await logs(spec, files)).toEqual(["- - ", "a a only_a", "a a only_a"]);
  });

  test("what a role is given is worked out by its reader, and may build on a default", async () => {
    const spec =
      'steps: [{role: web, vars: {url: "{{ host }}:{{ port }}", port: "{{ port + 1 }}"}}]';
    const own = {
      "roles/web/defaults/main.yml": "port: 80",
      "roles/web/steps/main.yml": '- {log: "{{ url }}", loop: [x, y], as: host}',
    };
    expect(await logs(spec, own)).toEqual(["x:81", "y:81"]);
  });
});

describe("handlers", () => {
  const files = {
    "roles/web/defaults/main.yml": "site: main",
    "roles/web/steps/main.yml": "- {log: web, changedWhen: true, notify: [restart, reload]}",
    "roles/web/handlers/main.yml": `
      - {name: restart, log: "restart {{ site }}"}
      - {name: reload, listen: changes, include: reload.yml}`,
    "roles/web/handlers/reload.yml": "- log: reload",
  };
  const notify = (name: string) => `{log: step, changedWhen: true, notify: ${name}}`;

  test("can be notified before their role runs, and if it is skipped", async () => {
    const spec = `steps:
    - ${notify("restart")}
    - flushHandlers: true
    - {role: web, when: false, vars: {site: shop}}
    - ${notify("changes")}`;
    expect(await logs(spec, files)).toEqual(["step", "restart shop", "step", "reload"]);
  });

  test("run once for each way in which their role has run", async () => {
    const spec = `steps:
    - {role: web, vars: {site: "{{ item }}"}, loop: [shop, blog]}
    - role: web
    - role: web
    - ${notify("restart")}`;
    expect((await logs(spec, files)).slice(5).sort()).toEqual([
      "reload",
      "restart blog",
      "restart main",
      "restart shop",
    ]);
  });

  test("test their role's whenEach", async () => {
    const spec = `steps:
    - ${notify("restart")}
    - flushHandlers: true
    - {role: web, whenEach: site == "shop"}
    - ${notify("restart")}`;
    expect(await logs(spec, files)).toEqual(["step", "step"]);
  });

  test("stay owed after a failure", async () => {
    const { apply } = workbench();
    const own = {
      ...files,
      "roles/web/steps/main.yml": `- {log: a, changedWhen: fails, notify: restart}`,
    };
    const spec = (fails: boolean) =>
      `{vars: {fails: ${fails}}, steps: [{role: web}, {fail: no, when: fails}]}`;
    expect(logsOf(await apply(spec(true), { files: own }))).toEqual(["a"]);
    expect(logsOf(await apply(spec(false), { files: own }))).toEqual(["a", "restart main"]);
  });

  test("a revert runs them as they were", async () => {
    const { apply, revert, read } = workbench();
    const own = {
      "roles/web/vars/main.yml": "word: reloaded",
      "roles/web/steps/main.yml": '- {file: {path: "{{ root }}/conf", content: a}, notify: reload}',
      "roles/web/handlers/main.yml": '- {name: reload, shell: "echo {{ word }} >> {{ root }}/log"}',
    };
    await apply("steps: [{role: web}]", { files: own });
    await revert("site-1");
    expect(read("log")).toBe("reloaded\nreloaded\n");
  });
});

test("unlessDone skips a role that has run with the same vars, but not one that did nothing", async () => {
  const spec = `steps:
  - {role: base, whenEach: false}
  - role: {name: base, unlessDone: true}
  - role: {name: base, unlessDone: true}
  - {role: base, vars: {a: 1, b: 2}}
  - {role: {name: base, unlessDone: true}, vars: {b: 2, a: 1}}
  - {role: {name: base, unlessDone: true}, vars: {a: 2}}`;
  const report = await workbench().apply(spec, {
    files: { "roles/base/steps/main.yml": "- log: a" },
  });
  expect(statuses(report)).toBe("skipped unchanged skipped unchanged skipped unchanged");
  expect(report.steps[2]).toMatchObject({ name: "role base", note: "it has run already" });
});

test("a role keeps its claims when its step gains fields, and loses them when it is dropped", async () => {
  const { apply } = workbench();
  const files = { "roles/web/steps/main.yml": '- file: {path: "{{ root }}/a", content: a}' };
  await apply("{prune: steps, steps: [{role: web}]}", { files });
  const skipped = "{prune: steps, steps: [{role: {name: web, private: true}, when: false}]}";
  expect(statuses(await apply(skipped, { files }))).toBe("skipped");
  expect(statuses(await apply("{prune: steps, steps: []}"))).toBe("changed");
});

test("a run that is suspended at every step keeps its roles, and repeats nothing", async () => {
  const { apply, read } = workbench();
  const say = (word: string) => `shell: "echo ${word} >> {{ root }}/log"`;
  const files = {
    "roles/web/vars/more.yml": "port: 80",
    "roles/web/steps/main.yml": `
      - loadVars: {path: more.yml, locals: true}
      - {${say("step")}, derive: {word: derived}, register: made, notify: tell}`,
    "roles/web/handlers/main.yml": `- {name: tell, ${say("{{ port }} {{ made.word }}")}}`,
  };
  const spec = `steps:
  - role: "{{ 'web' }}"
  - role: {name: web, unlessDone: true}
  - flushHandlers: true
  - steps: [{${say("last")}}, {stop: true}, {${say("never")}}]`;
  const seen = new Set<string>();
  let suspensions = 0;
  for (let report; !report && suspensions < 20;) {
    const stopper = new AbortController();
    const onProgress = ({ step }: { step: string }) => {
      if (!seen.has(step) && seen.add(step)) stopper.abort();
    };
    const extras = { files, job: { isResumable: true }, stopping: stopper.signal, onProgress };
    report = await apply(spec, extras).catch(() => void suspensions++);
  }
  expect(read("log")).toBe("step\n80 derived\nlast\n");
  expect(suspensions).toBe(seen.size - 1);
});
