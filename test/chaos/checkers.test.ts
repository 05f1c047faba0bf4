import { expect, test } from "vitest";
import { CHECKERS } from "./checkers/index.ts";
import type { Entry, Undated } from "./history.ts";
import { reportOn } from "./report.ts";

const dated = (entries: Undated[]) => entries.map((entry, at) => ({ at, ...entry }) as Entry);
const note = (node: string, run: string, word: string, ...details: string[]): Undated => ({
  kind: "diary",
  node,
  run,
  word,
  details,
});
const fault = (name: string, node: string, at: number): Undated => ({
  kind: "fault",
  fault: name,
  node,
  others: [],
  at,
  until: at + 10_000,
});
const emit = (id: string, isAcknowledged: boolean): Undated => ({
  kind: "operation",
  workload: "emit",
  id,
  isAcknowledged,
});
const seen = (name: string, revision: number): Undated => ({
  kind: "seen",
  watcher: "n1",
  name,
  revision,
});
const stored = (set: string, name: string, revision: number): Undated => ({
  kind: "stored",
  set,
  name,
  revision,
});

/** It has what is allowed but may look wrong, such as a write with no answer and a node that did die. */
const GOOD: Undated[] = [
  { kind: "start", seed: 1, minutes: 1, budget: 1, without: [] },
  { kind: "write", set: "a", size: 1, isAcknowledged: true },
  { kind: "write", set: "b", size: 1, isAcknowledged: false },
  { kind: "write", set: "c", size: 2, isAcknowledged: false },
  { kind: "read", set: "a", isFound: true },
  stored("a", "a-0", 11),
  stored("b", "b-0", 12),
  { kind: "listed", watcher: "n1", revision: 10 },
  seen("a-0", 11),
  seen("b-0", 12),
  { kind: "run", name: "tick-1", starter: "cron", cause: "12:00" },
  emit("1", true),
  emit("2", false),
  { kind: "run", name: "poked-1", starter: "trigger", cause: "1" },
  note("n1", "tick-1", "enter"),
  note("n1", "tick-1", "leave"),
  note("n2", "web-1", "restarted", "conf", "1"),
  note("n2", "web-1", "restarted", "conf", "1"),
  note("n2", "web-1", "verified", "conf", "1"),
  { kind: "secret", value: "open-sesame" },
  { kind: "output", source: "logs", text: "password=<hidden>" },
  fault("starve", "n1", 0),
  fault("freeze", "n2", 0),
  { kind: "death", node: "n2", at: 5000 },
  { kind: "output", source: "the Event before a silence", text: "", at: 6000 },
  { kind: "death", node: "n2", at: 70_000 },
  { kind: "output", source: "the Event after it", text: "", at: 70_000 },
  { kind: "state", subject: "the file", wanted: "1", found: "1" },
  { kind: "end", settlingMs: 0 },
];

const OVERLAP = [
  note("n3", "x", "enter"),
  note("n4", "y", "enter"),
  note("n4", "y", "leave"),
  note("n3", "x", "leave"),
];

const BAD: [invariant: string, violation: RegExp, added: Undated[]][] = [
  [
    "no acknowledged write lost",
    /0 of the 1 objects of d/,
    [{ kind: "write", set: "d", size: 1, isAcknowledged: true }],
  ],
  ["no acknowledged write lost", /1 of the 2 objects of c/, [stored("c", "c-0", 9)]],
  ["no acknowledged write lost", /a read missed a/, [{ kind: "read", set: "a", isFound: false }]],
  ["no watch gap", /missed d-0/, [stored("d", "d-0", 13)]],
  [
    "no watch gap",
    /missed d-0/,
    [
      stored("d", "d-0", 13),
      stored("e", "e-0", 14),
      seen("e-0", 14),
      { kind: "listed", watcher: "n1", revision: 14 },
    ],
  ],
  ["no watch gap", /saw b-0 twice/, [seen("b-0", 12)]],
  ["no watch gap", /saw d-0 out of order/, [stored("d", "d-0", 11), seen("d-0", 11)]],
  ["no watch gap", /saw d-0, which is not stored/, [seen("d-0", 13)]],
  [
    "no command twice",
    /enter of x on n1 ran 2 times/,
    [note("n1", "x", "enter"), note("n1", "x", "enter")],
  ],
  [
    "no cron instant twice",
    /12:00 has 2 Runs/,
    [{ kind: "run", name: "tick-2", starter: "cron", cause: "12:00" }],
  ],
  [
    "each Event fires once",
    /1 started 2 Runs/,
    [{ kind: "run", name: "poked-2", starter: "trigger", cause: "1" }],
  ],
  ["each Event fires once", /3 started 0 Runs/, [emit("3", true)]],
  ["no handler lost", /conf on n2 became 2/, [note("n2", "web-2", "verified", "conf", "2")]],
  ["no budget exceeded", /n3 in x, n4 in y/, OVERLAP],
  [
    "no secret in any output",
    /a log shows/,
    [{ kind: "output", source: "a log", text: "(open-sesame)" }],
  ],
  [
    "no secret in any output",
    /a log shows/,
    [{ kind: "output", source: "a log", text: btoa("open-sesame") }],
  ],
  ["no live node declared dead", /n1 was declared dead/, [{ kind: "death", node: "n1", at: 5000 }]],
  [
    "no live node declared dead",
    /n2 was declared dead/,
    [{ kind: "death", node: "n2", at: 90_000 }],
  ],
  [
    "all converged after healing",
    /the door: 1, and not 2/,
    [{ kind: "state", subject: "the door", wanted: "2", found: "1" }],
  ],
];

function violationsIn(entries: Undated[]) {
  return Object.entries(CHECKERS).flatMap(([invariant, check]) =>
    check(dated(entries)).violations.map((violation) => ({ invariant, violation })),
  );
}

test("a good history passes", () => {
  expect(violationsIn(GOOD)).toEqual([]);
  expect(reportOn(dated(GOOD)).hasPassed).toBe(true);
});

test.each(BAD)("%s: %s", (invariant, violation, added) => {
  const history = [...GOOD, ...added];
  expect(violationsIn(history)).toEqual([
    { invariant, violation: expect.stringMatching(violation) },
  ]);
  expect(reportOn(dated(history))).toEqual({
    hasPassed: false,
    text: expect.stringContaining(`FAILED ${invariant}`),
  });
});

test("every checker is shown a bad history", () => {
  expect(new Set(BAD.map(([invariant]) => invariant))).toEqual(new Set(Object.keys(CHECKERS)));
});

test("a node that an operator has released is outside the budget", () => {
  const release: Undated = { kind: "release", node: "n3", until: 1000 };
  expect(violationsIn([...GOOD, ...OVERLAP.toSpliced(1, 0, release)])).toEqual([]);
});

test("a checker with nothing to check fails", () => {
  const { text, hasPassed } = reportOn(dated([GOOD[0]!, GOOD.at(-1)!]));
  expect(hasPassed).toBe(false);
  expect(text.match(/^FAILED .*nothing to check$/gm)).toHaveLength(Object.keys(CHECKERS).length);
});

test("a history that was cut short fails", () => {
  expect(reportOn(dated(GOOD.slice(0, -1))).hasPassed).toBe(false);
});
