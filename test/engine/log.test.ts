import { appendFileSync, readdirSync, statSync, truncateSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import type { LogEntry } from "../../apis/log.ts";
import { Engine } from "../../engine/engine.ts";
import { LOG_RETENTION, logPath } from "../../engine/log/files.ts";
import { withLoggedOutput } from "../../engine/log/logged-modules.ts";
import { logged } from "../../engine/log/logged-run.ts";
import { readLog } from "../../engine/log/reading.ts";
import { LOG_BYTES, RunLog } from "../../engine/log/run-log.ts";
import { MODULES } from "../../modules/index.ts";
import { temporaryFolder } from "../support/temporary.ts";
import { jobOf, taskBookOf } from "./support/job.ts";

const KEY = "default/site-1@7";
const { signal } = new AbortController();

async function entriesIn(folder: string, offset = 0): Promise<LogEntry[]> {
  const page = await readLog(folder, { journalKey: KEY, offset, waitMs: 0 }, signal);
  return page.hasMore ? [...page.entries, ...(await entriesIn(folder, page.offset))] : page.entries;
}

async function linesIn(folder: string, offset = 0) {
  const entries = await entriesIn(folder, offset);
  return entries.map((entry) => Object.values(entry).slice(1).join(" "));
}

function runLogged(stateFolder: string, spec: string) {
  const engine = new Engine({ modules: MODULES.map(withLoggedOutput), stateFolder });
  onTestFinished(() => engine.close());
  const job = jobOf(taskBookOf(spec), stateFolder);
  return logged({ stateFolder, journalKey: KEY }, { signal, onProgress() {} }, (options) =>
    engine.run(job, options),
  );
}

function print(log: RunLog, ...chunks: (string | Buffer)[]) {
  const command = log.commandStarted();
  for (const chunk of chunks) command?.add("stdout", Buffer.from(chunk));
  command?.end({ rc: 0, isCut: false });
}

test("a log has the steps and what their commands print, but not what modules read", async () => {
  const folder = temporaryFolder();
  await runLogged(
    folder,
    `steps:
      - {name: greet, shell: {run: "echo hello", unless: "echo guard; false"}}
      - {name: look, getent: {database: passwd, key: root}}
      - {name: break, shell: "printf oops >&2; exit 3"}`,
  );

  expect(await linesIn(folder)).toEqual([
    ...["step greet", "stdout hello\n", "exit 0", "outcome greet changed"],
    ...["step look", "outcome look unchanged"],
    ...["step break", "stderr oops", "exit 3"],
    "outcome break failed the command exited with status 3",
  ]);
  const path = logPath(folder, KEY);
  expect([path, dirname(path)].map((it) => statSync(it).mode & 0o777)).toEqual([0o600, 0o700]);
});

test("the mask sees a value whole, wherever the pipe or a long line splits it", async () => {
  const folder = temporaryFolder();
  const log = new RunLog(folder, KEY);
  log.mask = (text) => text.replaceAll("sécret", "***");
  const bytes = Buffer.from("a sécret\n");
  const filler = `x${"🙂".repeat(150_000)}`;

  log.stepStarted("use sécret");
  print(log, bytes.subarray(0, 4), bytes.subarray(4), `${filler}séc`, "ret");
  await log.withholding(async () => print(log, "not yet known"));
  log.stepEnded({ name: "use sécret", status: "changed", note: "sécret" });
  log.close();

  const entries = await entriesIn(folder);
  const output = entries.map((entry) => (entry.kind === "stdout" ? entry.text : "")).join("");
  expect(output).toBe(`a ***\n${filler}***`);
  expect(JSON.stringify(entries)).not.toMatch(/sécret|\\ud83d/);
});

test("a resumed run appends, after a line that a kill cut short", async () => {
  const folder = temporaryFolder();
  for (const step of ["first", "second"]) {
    const log = new RunLog(folder, KEY);
    log.stepStarted(step);
    log.close();
    appendFileSync(logPath(folder, KEY), '{"kind":"stdout","text":"{}');
  }
  expect(await linesIn(folder)).toEqual([
    "step first",
    "note tend was restarted on this node",
    "step second",
  ]);
});

test("a full log says so, and drops output before it drops steps", async () => {
  const folder = temporaryFolder();
  const nearlyFill = (limit: number) => {
    new RunLog(folder, KEY).close();
    truncateSync(logPath(folder, KEY), limit - 200);
    const log = new RunLog(folder, KEY);
    print(log, `${"x".repeat(200)}\n`, "dropped\n");
    for (const step of ["y".repeat(200), "last"]) log.stepStarted(step);
    log.close();
    return linesIn(folder, limit - 200);
  };

  expect((await nearlyFill(LOG_BYTES.withOutput)).slice(2)).toEqual([
    "note the log is full, and takes no more output",
    ...["exit 0", `step ${"y".repeat(200)}`, "step last"],
  ]);
  expect((await nearlyFill(LOG_BYTES.inAll)).at(-1)).toBe(
    "note the log is full, and takes no more steps",
  );
});

test("the oldest logs make room, by their number and by their size", () => {
  const folder = temporaryFolder();
  const names = () => readdirSync(join(folder, "logs"));
  for (let run = 0; run <= LOG_RETENTION.runs; run++) {
    new RunLog(folder, `${run}`).close();
    utimesSync(logPath(folder, `${run}`), run, run);
  }
  expect(names()).toHaveLength(LOG_RETENTION.runs);
  expect(names()).not.toContain("0.jsonl");

  truncateSync(logPath(folder, "1"), LOG_RETENTION.bytes + 1);
  new RunLog(folder, "new").close();
  expect(names()).toEqual(["new.jsonl"]);
});

test("a frequent job leaves the last logs of other TaskBooks", () => {
  const folder = temporaryFolder();
  new RunLog(folder, "default/web-7f3a@1").close();
  for (let run = 0; run <= LOG_RETENTION.runs; run++)
    new RunLog(folder, `default/tick-${run}@2`).close();
  expect(readdirSync(join(folder, "logs"))).toContain("default%2Fweb-7f3a%401.jsonl");
});

test("a log that cannot be written does not fail its run", async () => {
  const folder = temporaryFolder({ logs: "a file in the folder's place" });
  const { report } = await runLogged(folder, "steps: [{command: echo hello}]");
  expect(report.status).toBe("succeeded");
});
