// Rolls a TaskBook out again and again with the CLI. Each time a file and a Secret change.
import { randomBytes } from "node:crypto";
import { readIfAny } from "../../support/cluster.ts";
import { documents, manifest } from "../../support/manifests.ts";
import { PASSWORD_LABEL } from "../checkers/secrets.ts";
import { note } from "../host/diary.ts";
import { WORK_FOLDER } from "../host/preparing.ts";
import { NODES } from "../testbed.ts";
import { convergenceOf } from "./converging.ts";
import { attempt, repeat, type Stage, type Workload } from "./workload.ts";

const REST_MS = 2000;
const COMMAND_TIMEOUT_MS = 180_000;
const NAME = "rolling";
/** They change in turn, so that the next apply does not make up for a handler that was lost. */
const FILES = ["a", "b", "c"];

const pathOf = (file: string) => `${WORK_FOLDER}/${file}.conf`;
const noteFile = (word: string, file: string) => note(word, file, `$(cat ${pathOf(file)})`);

function taskBookOf(vars: Record<string, number>) {
  const password = "{{ secrets.db.password }}";
  return manifest("TaskBook", NAME, {
    target: { all: true },
    vars,
    rollout: {
      batches: [1, 3],
      maxFailures: "50%",
      verify: [{ shell: FILES.map((it) => noteFile("verified", it)).join("; ") }],
    },
    steps: [
      { shell: note("enter") },
      ...FILES.map((it) => ({ file: { path: pathOf(it), content: `{{ ${it} }}` }, notify: it })),
      { file: { path: pathOf("db"), content: `${PASSWORD_LABEL}${password}\n` } },
      { shell: `${note("migrate")}; cat ${pathOf("db")}; sleep 0.2`, serial: 1 },
      {
        shell: `printf %s ${password} | base64; echo ${PASSWORD_LABEL}${password} >&2; exit 1`,
        ignoreErrors: true,
      },
    ],
    handlers: FILES.map((it) => ({ name: it, shell: `sleep 0.1; ${noteFile("restarted", it)}` })),
  });
}

export async function applies(stage: Stage): Promise<Workload> {
  const { testbed, history, api } = stage;
  const vars = Object.fromEntries(FILES.map((file) => [file, 0]));

  async function command(args: string[], input?: string) {
    const ended = await testbed.tend(args, { input, timeoutMs: COMMAND_TIMEOUT_MS });
    const text = ended.stdout + ended.stderr;
    history.add({ kind: "output", source: `tend ${args.join(" ")}`, text });
    return { ...ended, text };
  }

  async function apply(count: number) {
    vars[FILES[count % FILES.length]!] = count;
    const password = randomBytes(12).toString("hex");
    history.add({ kind: "secret", value: password });
    const secret = manifest("Secret", "db", { target: { all: true }, values: { password } });
    const input = documents(secret, taskBookOf(vars));
    if (count % 4 === 2) await command(["plan", "-f", "-"], input);

    let run: string | undefined;
    const outcome = await attempt(history, "apply", count, async () => {
      const { status, text } = await command(["apply", "-f", "-"], input);
      run = new RegExp(`${NAME}-[0-9a-z]{6,}`).exec(text)?.[0];
      if (status !== 0) throw new Error(text.trim().split("\n").at(-1));
    });
    if (run) await command(count % 2 === 1 ? ["logs", run] : ["describe", "run", run]);
    return outcome;
  }

  return {
    drive: (signal) => repeat(REST_MS, signal, apply),
    async states() {
      // An apply that was not acknowledged may or may not count, so the store says what is wanted.
      const { spec } = await api.get({ kind: "TaskBook", name: NAME });
      const stored = spec.get("vars") as Map<string, bigint>;
      const files = NODES.map((node) => ({
        subject: `the files of ${NAME} on ${node}`,
        wanted: FILES.map((file) => stored.get(file)).join(),
        found: FILES.map((file) => readIfAny(testbed.pathIn(node, pathOf(file)))).join(),
      }));
      return [await convergenceOf(stage, NAME), ...files];
    },
    conclude: async () => void (await command(["get", "secrets", "-o", "json"])),
  };
}
