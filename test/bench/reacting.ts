// How soon the cluster acts: on a push to git, and on an Event.
import { execFile } from "node:child_process";
import { mkdirSync, readFileSync, watch, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { promisify } from "node:util";
import { toPlain } from "../../apis/values/plain.ts";
import type { Client } from "../../client/client.ts";
import { signatureOf } from "../../daemon/http/signatures.ts";
import { readIfAny } from "../support/cluster.ts";
import { manifest, object } from "../support/manifests.ts";
import { withCluster } from "./cluster.ts";
import { median } from "./measure.ts";

const NODES = ["n1", "n2", "n3"];
/** One for each node. */
const WARM_UPS = 3;
const ROUNDS = { push: 15, pull: 5, trigger: 51 };
const FILES = 10;
/** So that one round's aftermath is not timed in the next. */
const REST_MS = 300;
const DEADLINE_MS = 30_000;
const TOKEN = "only-for-the-benchmark";

const run = promisify(execFile);

/** `round` returns what is timed, once it has set that up. */
async function timed(rounds: number, round: (index: number) => Promise<() => Promise<unknown>>) {
  const times: number[] = [];
  for (let index = 0; index < WARM_UPS + rounds; index++) {
    const work = await round(index);
    await delay(REST_MS);
    const start = performance.now();
    await work();
    times.push(performance.now() - start);
  }
  const warm = times.slice(WARM_UPS);
  return [median(warm), Math.max(...warm), times[0]!]
    .map((it) => `${it.toFixed(0)} ms`)
    .join(" | ");
}

/** Resolves when a Run has succeeded on all nodes, later than this call. */
async function nextSuccess(client: Client) {
  const { resourceVersion } = await client.list({ kind: "Run" });
  const changes = client.watch({ kind: "Run", resourceVersion }, AbortSignal.timeout(DEADLINE_MS));
  return async () => {
    for await (const { type, object } of changes) {
      const { phase, nodes } = toPlain(object.status ?? new Map()) as Record<string, never>;
      const isWhole = nodes?.["succeeded"] === NODES.length;
      if (type !== "deleted" && phase === "succeeded" && isWhole) return;
    }
    throw new Error("no Run succeeded");
  };
}

export function measurePush() {
  return withCluster(NODES.length, async ({ folder, client }) => {
    const [repository, out] = [join(folder, "repository"), join(folder, "out")];
    for (const path of [join(repository, "tend"), out]) mkdirSync(path, { recursive: true });
    const identity = ["-c", "user.name=bench", "-c", "user.email=bench@localhost"];
    const git = (...args: string[]) => run("git", ["-C", repository, ...identity, ...args]);
    const commit = async (version: number) => {
      const each = (make: (index: number, content: string) => object) =>
        Array.from({ length: FILES }, (_, index) => make(index, index === 0 ? `v${version}` : ""));
      const steps = each((index, content) => ({
        file: { path: `${out}/tend-{{ node.name }}-${index}`, content },
      }));
      const tasks = each((index, content) => ({
        copy: { dest: `${out}/ansible-{{ host }}-${index}`, content },
      }));
      const taskBook = manifest("TaskBook", "site", { target: { all: true }, steps });
      const play = { hosts: "localhost", gather_facts: false, tasks };
      writeFileSync(join(repository, "tend", "site.yaml"), taskBook);
      writeFileSync(join(repository, "local.yml"), JSON.stringify([play]));
      await git("add", "-A");
      await git("commit", "-qm", `v${version}`, "--allow-empty");
    };
    const verify = (tool: string, version: number) => {
      const found = NODES.map((node) => readFileSync(join(out, `${tool}-${node}-0`), "utf8"));
      if (found.some((it) => it !== `v${version}`)) throw new Error(`${tool} left ${found.join()}`);
    };

    await git("init", "-qb", "main");
    await commit(-1);
    const converged = await nextSuccess(client);
    const source = { url: repository, path: "tend", every: "1h", webhookSecret: "hook" };
    await client.apply({
      objects: [
        object("Secret", "hook", { target: { nodes: [] }, values: { token: TOKEN } }),
        object("Repository", "site", source),
      ],
    });
    await converged();
    const { items } = await client.list({ kind: "Node" });
    const urls = items.map(({ status }) =>
      (status?.get("endpoints") as Map<string, string>).get("http"),
    );

    const own = await timed(ROUNDS.push, async (index) => {
      await commit(index);
      const succeeded = await nextSuccess(client);
      const body = '{"ref": "refs/heads/main"}';
      const request = {
        method: "POST",
        body,
        headers: { "x-hub-signature-256": signatureOf(body, TOKEN) },
      };
      return async () => {
        await fetch(`${urls[index % urls.length]}/hooks/repositories/default/site`, request);
        await succeeded();
        verify("tend", index);
      };
    });
    const pull = (host: string) =>
      run(
        "ansible-pull",
        ["-U", repository, "-d", join(folder, host), "-i", "localhost,", "-e", `host=${host}`],
        {
          env: { ...process.env, LC_ALL: "C.UTF-8", ANSIBLE_HOME: join(folder, `home-${host}`) },
        },
      );
    const peer = await timed(ROUNDS.pull, async (index) => {
      await commit(index);
      return () => Promise.all(NODES.map(pull)).then(() => verify("ansible", index));
    });
    console.log("\n| From a push to three converged nodes | Median | Slowest | First |");
    console.log("| --- | --- | --- | --- |");
    console.log(
      `| tend, from the webhook | ${own} |\n| \`ansible-pull\`, started at once | ${peer} |`,
    );
  });
}

export function measureTrigger() {
  return withCluster(NODES.length, async ({ folder, client }) => {
    const out = join(folder, "out");
    mkdirSync(out);
    const steps = [{ file: { path: `${out}/{{ event.name }}`, content: "seen" } }];
    const written = (name: () => string | undefined) =>
      new Promise<void>((resolve, reject) => {
        const watcher = watch(out, { signal: AbortSignal.timeout(DEADLINE_MS) }, () => {
          if (name() === undefined || readIfAny(join(out, name()!)) !== "seen") return;
          resolve();
          watcher.close();
        }).on("close", () => reject(new Error("no step ran")));
      });

    console.log("\n| From an Event to the end of the first step | Median | Slowest | First |");
    console.log("| --- | --- | --- | --- |");
    const variants = {
      plain: {},
      judged: { when: "event.data.index >= 0", by: "event.data.index" },
    };
    for (const [type, terms] of Object.entries(variants)) {
      await client.create(object("Trigger", type, { event: type, steps, ...terms }));
      const cells = await timed(ROUNDS.trigger, async (index) => async () => {
        const event: { name?: string } = {};
        const done = written(() => event.name);
        const node = NODES[index % NODES.length];
        Object.assign(event, await client.emit({ type, node, data: { index } }));
        await done;
      });
      console.log(`| ${type === "plain" ? "By type" : "With `when` and `by`"} | ${cells} |`);
    }
  });
}
