import { expect, onTestFinished, test } from "vitest";
import { Problem } from "../../apis/problem.ts";
import { decodeMap } from "../../apis/values/codec.ts";
import { toPlain } from "../../apis/values/plain.ts";
import { Herald } from "../../daemon/agent/herald.ts";
import { temporaryFolder } from "../support/temporary.ts";

const log = { debug() {}, info() {}, warn() {}, error() {} };
const news = (summary: string, more = {}) => ({
  beacon: "a/b",
  type: "raised",
  summary,
  data: {},
  ...more,
});

function post() {
  const folder = temporaryFolder();
  const calls = [];
  const failures: string[] = [];
  const call = async (_, request) => {
    calls.push(request);
    const code = failures.shift();
    if (code) throw new Problem({ code, message: "", remedy: "" });
  };
  const start = () => new Herald({ folder, connection: { call }, log, mostWaiting: 3 });
  /** Runs a herald until it has made so many calls. */
  const drain = async (herald: Herald, count: number) => {
    const stop = new AbortController();
    onTestFinished(() => stop.abort());
    const running = herald.run(stop.signal);
    await expect.poll(() => calls.length).toBe(count);
    stop.abort();
    await running;
    return calls.map(({ summary }) => summary);
  };
  return { start, drain, calls, failures };
}

test("a full outbox drops repeats before changes, and keeps its order through a restart", async () => {
  const { start, drain } = post();
  const herald = start();
  for (const it of [news("down"), news("again", { isRepeat: true }), news("up"), news("down 2")]) {
    await herald.raise(it);
  }
  expect(await drain(start(), 3)).toEqual(["down", "up", "down 2"]);
});

test("a retry has the same number, and a refusal holds up nothing", async () => {
  const { start, drain, calls, failures } = post();
  const herald = start();
  failures.push("Unreachable", "Refused");
  await herald.raise(news("first"));
  await herald.raise(news("second", { data: { result: { $number: "of wheels" } } }));
  expect(await drain(herald, 3)).toEqual(["first", "first", "second"]);
  expect(calls[1]).toEqual(calls[0]);
  expect(calls[2].number).toBeGreaterThan(calls[1].number);
  expect(toPlain(decodeMap(calls[2].data))).toMatchObject({ result: { $number: "of wheels" } });
});

test("a letter that was committed is posted once, wherever the daemon died", async () => {
  const { start, drain, calls } = post();
  const dying = start();
  await dying.raise(news("earlier"));
  const letter = await new Promise((resolve) => {
    void dying.raise(news("owed"), (it) => new Promise(() => resolve(it)));
  });

  await start().resume(letter);
  const next = start();
  await next.resume(letter);
  await drain(next, 2);
  const last = start();
  await last.resume(letter);
  await last.raise(news("later"));
  expect(await drain(last, 3)).toEqual(["earlier", "owed", "later"]);
  expect(new Set(calls.map(({ sender }) => sender)).size).toBe(1);
});
