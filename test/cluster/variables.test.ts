import { mkdirSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, test, vi } from "vitest";
import { ok } from "../support/cli.ts";
import { readIfAny, useCluster } from "../support/cluster.ts";
import { EVERYWHERE, documents, manifest } from "../support/manifests.ts";
import { makeFolder, removeFolder, temporaryFolder } from "../support/temporary.ts";

const FACTS_FOLDER = makeFolder();
vi.stubEnv("TEND_FACTS_DIR", FACTS_FOLDER);
afterAll(() => removeFolder(FACTS_FOLDER));

// Three control peers, so that a node and whoever asks about it are often on different ones.
const cluster = useCluster();

const applyIn = (namespace: string, ...manifests: string[]) =>
  cluster.apply(
    documents(manifest("Namespace", namespace, EVERYWHERE), ...manifests),
    "-n",
    namespace,
  );

/** A TaskBook that adds a line to a file at each run on n1. */
function diary(name: string, line: string, spec: object = {}) {
  const file = join(temporaryFolder(), "diary");
  const steps = [{ shell: `echo ${line} >> ${file}` }];
  const taskBook = manifest("TaskBook", name, { target: { nodes: ["n1"] }, steps, ...spec });
  return { taskBook, lines: () => readIfAny(file)?.trim().split("\n").join() };
}

async function logsOn(node: string, template: string) {
  const steps = [{ log: template }];
  const input = manifest("TaskBook", "say", { target: { nodes: [node] }, steps });
  const { stdout } = await cluster.tend(["plan", "-f", "-", "-o", "json"], { input });
  const report = JSON.parse(stdout).runs[0].nodes[node];
  return report.problem?.message ?? report.steps[0].log;
}

test("a namespace sees a ClusterVariable while it is bound, under its own Variables", async () => {
  const [ours, theirs] = [1, 2].map(() =>
    diary("web", "{{ colour }}", { vars: { colour: "book" } }),
  );
  const shared = (colour: string) =>
    manifest("ClusterVariable", "site", { target: { nodes: ["n1"] }, values: { colour } });
  await applyIn("ours", ours.taskBook, shared("red"));
  await applyIn("theirs", theirs.taskBook);

  const binding = { variables: ["site"], namespaces: ["ours"] };
  await cluster.apply(manifest("ClusterVariablesBinding", "site", binding));
  await expect.poll(ours.lines).toBe("book,red");
  await cluster.apply(shared("blue"));
  await expect.poll(ours.lines).toBe("book,red,blue");
  await ok(cluster.tend(["delete", "clustervariablesbinding", "site"]));
  await expect.poll(ours.lines).toBe("book,red,blue,book");

  await applyIn("ours", manifest("Variable", "own", { values: { colour: "own" } }));
  await expect.poll(ours.lines).toBe("book,red,blue,book,own");
  await cluster.apply(
    documents(shared("green"), manifest("ClusterVariablesBinding", "site", binding)),
  );
  await cluster.settle();
  expect([ours.lines(), theirs.lines()]).toEqual(["book,red,blue,book,own", "book"]);
});

describe("a computed value", () => {
  function source(text: string) {
    const folder = temporaryFolder({ value: text });
    const [file, polls] = [join(folder, "value"), join(folder, "polls")];
    const step = { shell: `echo >> ${polls}; cat ${file}`, refresh: "300ms" };
    const pollCount = () => readIfAny(polls)?.length ?? 0;
    const afterMorePolls = async () => {
      const count = pollCount();
      await expect.poll(pollCount).toBeGreaterThan(count + 2);
    };
    return { file, step, pollCount, afterMorePolls };
  }

  test("that changes runs its readers again and no others, also after a restart", async () => {
    const { file, step, afterMorePolls } = source("one 1");
    const word = { ...step, value: "{{ result.stdout.split()[0] }}" };
    const [reader, other] = [diary("reader", "{{ url }}"), diary("other", "{{ fixed }}")];
    const manual = diary("manual", "{{ word }}", { mode: "manual" });
    const spec = {
      values: { url: "/{{ word }}" },
      computed: { word, fixed: { command: "echo same" } },
    };
    await applyIn(
      "computed",
      manifest("Variable", "v", spec),
      reader.taskBook,
      other.taskBook,
      manual.taskBook,
    );
    await cluster.json(["run", "manual", "-n", "computed"]);

    writeFileSync(file, "one 2");
    await afterMorePolls();
    expect(reader.lines()).toBe("/one");
    writeFileSync(file, "two 2");
    await expect.poll(reader.lines).toBe("/one,/two");
    await afterMorePolls();

    await cluster.dev("kill", "n1");
    writeFileSync(file, "three 2");
    await cluster.dev("start", "n1");
    await expect.poll(reader.lines).toBe("/one,/two,/three");
    await afterMorePolls();
    expect([reader.lines(), other.lines(), manual.lines()]).toEqual([
      "/one,/two,/three",
      "same",
      "one",
    ]);
    await ok(cluster.tend(["delete", "taskbook", "reader", "-n", "computed"]));
  });

  test("that hangs holds up no other", async () => {
    const [hanging, quick] = [source("echo a"), source("one")];
    const computed = { a: { shell: `sh ${hanging.file}`, refresh: "300ms" }, b: quick.step };
    const reader = diary("quick", "{{ b }}");
    await applyIn(
      "hanging",
      manifest("Variable", "v", { computed }),
      diary("slow", "{{ a }}").taskBook,
      reader.taskBook,
    );

    const gate = `${hanging.file}.gate`;
    writeFileSync(hanging.file, `echo > ${gate}; while [ -e ${gate} ]; do sleep 0.1; done; echo a`);
    await expect.poll(() => readIfAny(gate)).toBe("\n");
    writeFileSync(quick.file, "two");
    await expect.poll(reader.lines).toBe("one,two");
    await ok(cluster.tend(["delete", "taskbook", "slow", "quick", "-n", "hanging"]));
  });

  test("that fails fails its readers until it is mended, and is left alone once they are gone", async () => {
    const { file, step, pollCount } = source("good");
    const [reader, witness] = [diary("reader", "{{ a | default('hidden') }}"), source("")];
    const computed = { a: step, b: witness.step };
    await applyIn(
      "failing",
      manifest("Variable", "v", { computed }),
      reader.taskBook,
      diary("w", "{{ b }}").taskBook,
    );
    const reason = async () =>
      (await cluster.json(["get", "taskbook", "reader", "-n", "failing"])).status.conditions[0]
        .reason;

    removeFolder(file);
    await expect.poll(reason).toBe("Failed");
    writeFileSync(file, "mended");
    await expect.poll(reader.lines).toBe("good,mended");

    await ok(cluster.tend(["delete", "taskbook", "reader", "-n", "failing"]));
    await witness.afterMorePolls();
    const count = pollCount();
    await witness.afterMorePolls();
    expect(pollCount()).toBe(count);
    await ok(cluster.tend(["delete", "taskbook", "w", "-n", "failing"]));
  });
});

describe("explain", () => {
  const site = () =>
    temporaryFolder({
      "book.yaml": `apiVersion: v1alpha
kind: TaskBook
metadata: {name: web}
spec:
  target: {all: true}
  vars:
    port: 1
    scheme: http
  steps: []`,
      "variables.yaml": documents(
        manifest("Namespace", "explained", EVERYWHERE),
        manifest("ClusterVariable", "ports", { values: { port: 2 } }),
        manifest("ClusterVariablesBinding", "ports", {
          variables: "ports",
          namespaces: "explained",
        }),
        manifest("Variable", "all", {
          values: { port: 3, url: "{{ scheme }}://{{ who }}:{{ port }}", tied: 1 },
          computed: { who: { command: "echo {{ node.name }}" } },
        }),
        manifest("Variable", "n2", { target: { nodes: "n2" }, values: { port: 4 } }),
        manifest("Variable", "rival", { values: { tied: 2 } }),
      ),
    });
  const explain = (...args: string[]) => cluster.tend(["explain", ...args, "-n", "explained"]);
  const data = async (...args: string[]) =>
    JSON.parse((await explain(...args, "-o", "json")).stdout);

  test("gives the winner and the losers, each with its file and line", async () => {
    await cluster.json(["apply", "-f", ".", "-n", "explained"], { cwd: site() });
    expect(await data("port", "--node", "n2")).toMatchObject({
      value: 4,
      winner: { kind: "Variable", name: "n2", at: { file: "variables.yaml", line: 9 } },
      losers: [
        { name: "all", value: 3, at: { line: 7 } },
        { kind: "ClusterVariable", value: 2, at: { line: 3 } },
        { kind: "TaskBook", value: 1, at: { file: "book.yaml", line: 7 } },
      ],
    });
    const { stdout } = await ok(explain("port", "--node", "n1"));
    expect(stdout).toMatch(/^port \(on n1, in TaskBook web\) is 3\n/);
    expect(stdout).toMatch(
      /unused +Variable n2 +4 +variables.yaml:9:\d+ +its target leaves this node out/,
    );

    await cluster.json(["apply", "-f", ".", "-n", "explained", "--var", "port=5"], { cwd: site() });
    expect(await data("port", "--node", "n2")).toMatchObject({
      value: 5,
      winner: { kind: "--var" },
    });
  });

  test("has the node work out a value, through whichever peer is asked", async () => {
    for (const peer of ["n1", "n2", "n3"]) {
      const { value } = await data("url", "--node", "n3", "--endpoint", cluster.endpoint(peer));
      expect(value).toBe("http://n3:5");
    }
    expect((await data("facts.nodename", "--node", "n2")).value).toBe(hostname());
  });

  test("shows a tie, and refuses what does not exist", async () => {
    const tied = await explain("tied", "--node", "n1");
    expect(tied).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/ties +Variable rival/),
    });
    expect(await explain("prot", "--node", "n1")).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('"port"'),
    });
    expect((await explain("port", "--node", "n9")).status).toBe(2);
  });
});

describe("another node's facts", () => {
  test("are data all the way, whether stored or asked for", async () => {
    mkdirSync(FACTS_FOLDER, { recursive: true });
    writeFileSync(
      join(FACTS_FOLDER, "app.fact"),
      '{"text": "{{ 6*7 }}", "z": 1.10, "a": 9007199254740993}',
    );
    const root = temporaryFolder();
    const content = `{% for name in nodes %}{{ nodes[name].facts.nodename }} {{ nodes[name].facts.local.app }}\n{% endfor %}`;
    const steps = [{ file: { path: `${root}/{{ node.name }}`, content } }];
    await applyIn("facts", manifest("TaskBook", "all", { target: { all: true }, steps }));
    const line = `${hostname()} {'text': '{{ 6*7 }}', 'z': 1.10, 'a': 9007199254740993}\n`;
    for (const node of ["n1", "n2", "n3"]) expect(readIfAny(join(root, node))).toBe(line.repeat(3));

    writeFileSync(join(FACTS_FOLDER, "app.fact"), '{"text": "new"}');
    await cluster.settle();
    expect(readIfAny(join(root, "n1"))).toBe(line.repeat(3));
    await cluster.json(["run", "all", "-n", "facts"]);
    expect(readIfAny(join(root, "n1"))).toContain("{'text': 'new'}");
  });

  test("may be undefined, but never private", async () => {
    expect(await logsOn("n1", "{{ nodes.n2.facts.nothing | default('none') }}")).toBe("none");
    expect(await logsOn("n1", "{{ nodes.n2.facts.env | default('hidden') }}")).toContain("private");
    expect(await logsOn("n1", "{{ 'os_family' in nodes.n2.facts.keys() }}")).toBe("True");
  });

  test("of a node that is down are its basic ones, and any other is an error", async () => {
    await cluster.dev("kill", "n3");
    await expect
      .poll(() => logsOn("n1", "{{ nodes.n3.facts.nodename }}").catch(String))
      .toBe(hostname());
    expect(await logsOn("n1", "{{ nodes.n3.facts.local | default('hidden') }}")).toBe(
      "n3 is not in touch with the cluster",
    );
    const { stdout } = await cluster.tend(["explain", "url", "--node", "n3", "-n", "explained"]);
    expect(stdout).toMatch(/has no value[^]*wins +Variable all/);
    await cluster.dev("start", "n3");
  });
});

test("tags choose the steps of one run, which leaves the TaskBook as converged as it was", async () => {
  const file = join(temporaryFolder(), "diary");
  const steps = ["a", "b"].map((tag) => ({ shell: `printf ${tag} >> ${file}`, tags: tag }));
  const input = documents(
    manifest("Namespace", "tags", EVERYWHERE),
    manifest("TaskBook", "web", { target: { nodes: ["n1"] }, steps }),
  );
  const reason = async () =>
    (await cluster.json(["get", "taskbook", "web", "-n", "tags"])).status.conditions[0].reason;

  const plan = await cluster.json(["plan", "-f", "-", "-n", "tags", "--tags", "b"], { input });
  expect(plan.runs[0].nodes.n1).toMatchObject({ changed: 1, skipped: 1 });
  await cluster.apply(input, "-n", "tags", "--skip-tags", "a");
  await expect.poll(reason).toBe("Partial");
  await cluster.json(["run", "web", "-n", "tags"]);
  await cluster.json(["run", "web", "-n", "tags", "--tags", "a"]);
  const misspelt = await cluster.tend(["run", "web", "-n", "tags", "--skip-tags", "c"]);
  expect(misspelt).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('no step has the tag "c"'),
  });
  await cluster.settle();
  expect([readIfAny(file), await reason()]).toEqual(["baba", "Converged"]);
});

test("!unsafe text is not rendered after a trip through the store, nor through JSON and back", async () => {
  const texts = ["{{ 6*7 }}\n", "{% endraw %}{{ 6*7 }}\r\n\\ 😀"];
  const values = texts.map((text) => `!unsafe ${JSON.stringify(text)}`).join();
  await cluster.apply(
    `{apiVersion: v1alpha, kind: Variable, metadata: {name: raw}, spec: {values: {raw: [${values}]}}}`,
  );
  const seen = async () => JSON.parse(await logsOn("n2", "{{ raw | to_json }}"));
  expect(await seen()).toEqual(texts);
  await cluster.apply(JSON.stringify(await cluster.json(["get", "variable", "raw"])));
  expect(await seen()).toEqual(texts);
});

test.each([
  "{{ ('a' * 50 ~ '!') is match('(a+)+$') }}",
  "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
])("%s fails its step, and the leader keeps its lease and its health", async (template) => {
  const leader = await cluster.leader();
  expect(await logsOn(leader, template)).toMatch(/million steps|takes too long/);
  expect([await cluster.leader(), await cluster.health(leader)]).toEqual([leader, "alive"]);
});

test.each(["plan", "apply"])("%s passes on the checker's warnings", async (command) => {
  const steps = [{ command: "echo a | wc", when: false }];
  const input = manifest("TaskBook", "warned", { target: { nodes: ["n1"] }, steps });
  const { stderr } = await ok(cluster.tend([command, "-f", "-"], { input }));
  expect(stderr).toMatch(/^warning: <stdin>:1:\d+: no shell reads this command/);
});
