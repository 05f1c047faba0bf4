import { expect, onTestFinished, test, vi } from "vitest";
import { Examiner } from "../../daemon/agent/beacons/examiner.ts";
import { Sentry } from "../../daemon/agent/beacons/sentry.ts";
import { judge } from "../../daemon/agent/beacons/verdicts.ts";
import { ThreadPool } from "../../daemon/agent/thread-pool.ts";
import { Allowance } from "../../daemon/access/allowance.ts";

const SIGHTINGS = {
  ".": { kind: "checked" },
  x: { kind: "checked", reason: "no" },
  "!": { kind: "broken", problem: { message: "oops", remedy: "" } },
};

// A check passes (.), fails (x) or cannot be made (!), and `e` edits the Beacon's event.
test.each([
  ["..xx..x", {}, "  R r R"],
  ["x.xx.xxx.", { failures: 3 }, "       Rr"],
  ["xxx..", { repeats: true }, "RRRr "],
  ["!!x!!x.!", {}, "b Rb  rb"],
  ["xexx.", {}, "R R r"],
  ["xe.", {}, "R  "],
])("%s with %j tells of %j", (checks, fields, told) => {
  const posting = { beacon: { name: "b" }, event: "a", failures: 1, repeats: false, ...fields };
  let verdict = { memory: {}, streak: 0 };
  const marks = [...checks].map((check) => {
    if (check === "e") posting.event = "b";
    else verdict = judge(posting, verdict, SIGHTINGS[check], "now");
    const type = check === "e" ? undefined : verdict.news?.type;
    return { raised: "R", recovered: "r", broken: "b" }[type] ?? " ";
  });
  expect(marks.join("")).toBe(told);
});

test("a look that is stuck gets no second thread until its own is gone", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  let release;
  const probe = vi.fn(async () => ({ kind: "checked" }));
  probe.mockImplementationOnce((_, { onProgress }) => {
    onProgress();
    return new Promise((resolve) => (release = resolve));
  });
  const pool = new ThreadPool([1, 2].map(() => ({ isStarted: true, probe })));
  const examiner = new Examiner({ pool });
  const look = (id: string) => examiner.look(id, { timeoutMs: 1000 });

  const first = look("hung");
  await vi.advanceTimersByTimeAsync(5000);
  expect([await first, await look("hung"), await look("other")]).toEqual([
    "stuck",
    "stuck",
    { kind: "checked" },
  ]);
  expect(probe).toHaveBeenCalledTimes(2);
  release({ kind: "checked" });
  await vi.advanceTimersByTimeAsync(0);
  expect(await look("hung")).toEqual({ kind: "checked" });
});

test("a slow first check makes a Beacon ready, and a thread that is slow to start does not", async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  let start;
  const probe = (_, { onProgress }) => new Promise(() => (start = onProgress));
  const examiner = new Examiner({ pool: new ThreadPool([{ isStarted: true, probe }]) });
  const posting = { uuid: "b", generation: 1, timeoutMs: 60_000, everyMs: 60_000 };
  const sentry = new Sentry({ posting }, undefined, { examiner, onChange: () => undefined });
  void sentry.run(new AbortController().signal);

  await vi.advanceTimersByTimeAsync(5000);
  expect(sentry.standing).toBeUndefined();
  start();
  await vi.advanceTimersByTimeAsync(5000);
  expect(sentry.standing).toMatchObject({ generation: 1 });
});

test("an allowance has a burst, refills, and is each caller's own", () => {
  const allowance = new Allowance();
  const spend = (caller: string, at: number) => () =>
    allowance.spend(caller, { perSecond: 10, burst: 2 }, at);
  spend("a", 0)();
  spend("a", 0)();
  expect(spend("a", 50)).toThrow("only 10 such calls a second");
  expect(spend("b", 50)).not.toThrow();
  expect(spend("a", 100)).not.toThrow();
  expect(spend("a", 100)).toThrow();
});
