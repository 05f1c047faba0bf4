import { duration, wholeNumber, type Fields } from "../apis/schema/fields.ts";
import { formatDuration } from "../apis/schema/units.ts";
import { mapFromPlain } from "../apis/values/plain.ts";
import { pause } from "../apis/waiting.ts";
import { compilePattern, defineAction, pattern } from "../engine/module/index.ts";
import { noteUnmadeChanges, presence, type Finding, type Host } from "../engine/module/index.ts";
import { locate } from "./paths/locate.ts";
import { expandHome, userPath } from "./paths/user-paths.ts";
import { endOf } from "./queries/content.ts";
import { hostName, knock } from "./queries/knock.ts";
import { refuseIfStopped } from "./queries/pace.ts";

const DEFAULT_TIMEOUT_MS = 300_000;
const FIRST_PAUSE_MS = 20;
const LONGEST_PAUSE_MS = 1000;

const PARAMETERS = {
  port: wholeNumber(1, 65_535).optional().describe("A TCP port that should take connections."),
  host: hostName().default("127.0.0.1").describe("The host that has the port."),
  path: userPath().optional().describe("A path that should exist."),
  match: pattern()
    .optional()
    .describe("A regular expression to be found in that file, or in what that port first sends."),
  state: presence().describe("With `absent`, it waits until that is no longer so."),
  timeout: duration().optional().describe("How long to wait. The default is 5m."),
  delay: duration().optional().describe("How long to wait before the first look, or just so."),
};

type Spec = Fields<typeof PARAMETERS>;

export const waitFor = defineAction({
  name: "waitFor",
  summary: "Waits for a port, a path, or some text in either.",
  example: `
    - waitFor: { port: 5432, host: db.example.com, timeout: 1m }
    - waitFor: { path: /var/log/web/web.log, match: "^listening on (\\\\d+)" }
      register: started
    - waitFor: { path: /run/web/migrating.lock, state: absent }
  `,
  notes: [
    "It looks at once, and then at least every second. `match` searches the last 16 MiB of a " +
      "file, or the first 64 KiB from a port, and `^` and `$` match at each line.",
    "A plan looks once and never waits: if it is not so now, the step is `unknown`.",
  ],
  result: {
    elapsed: "How many whole seconds it waited.",
    match_groups: "The groups of `match`.",
  },
  subject: ["path", "port", "delay"],
  showSubject: (subject, key) => (key === "delay" ? formatDuration(Number(subject)) : subject),
  parameters: PARAMETERS,
  exclusive: [["port", "path"]],
  needs: [{ anyOf: ["port", "path", "delay"] }],
  isQuery: () => true,
  waits: true,
  describe: (spec) => `wait until ${conditionOf(spec)}`,

  async guard(spec, host) {
    if (spec.delay) return undefined;
    const { groups, holds } = await look(spec, host, limitOf(spec, host));
    if (holds && (spec.port !== undefined || host.forecast.doubt)) noteUnmadeChanges(host);
    return holds ? findingOf(groups, 0) : undefined;
  },

  async perform(spec, host) {
    const [start, limit] = [performance.now(), limitOf(spec, host)];
    await pause(Math.min(spec.delay ?? 0, host.deadline - start), host.signal);
    if (spec.delay) refuseIfStopped(`the wait until ${conditionOf(spec)}`, host);
    for (let rest = FIRST_PAUSE_MS; ; rest = Math.min(2 * rest, LONGEST_PAUSE_MS)) {
      const { groups, holds, reason } = await look(spec, host, limit);
      const finding = findingOf(groups, performance.now() - start);
      if (holds) return finding;
      refuseIfStopped(`the wait until ${conditionOf(spec)}`, host);
      if (performance.now() >= limit) return { ...finding, problem: gaveUp(spec, reason) };
      await pause(Math.min(rest, limit - performance.now()), host.signal);
    }
  },
});

function limitOf({ timeout = DEFAULT_TIMEOUT_MS }: Spec, host: Host): number {
  return Math.min(performance.now() + timeout, host.deadline);
}

type Groups = (string | null)[];

interface Sight {
  holds: boolean;
  groups: Groups | undefined;
  reason?: string;
}

async function look(spec: Spec, host: Host, limit: number): Promise<Sight> {
  const { path, port = 0, match, state } = spec;
  const search = (text: string): Groups | undefined =>
    compilePattern(match ?? "", { multiline: true })
      .search(text)
      ?.groups.slice(1);
  const sight = (groups: Groups | undefined): Sight => ({
    holds: (groups !== undefined) === (state === "present"),
    groups,
  });

  if (path !== undefined) {
    const { id, exists, nearest } = locate(await expandHome(path, host), host, { follow: true });
    const isSearched = match !== undefined && nearest.state.type === "file";
    return sight(exists ? search(isSearched ? endOf(id, host) : "") : undefined);
  }
  if (spec.port === undefined) return { holds: true, groups: [] };
  const isEnough = (text: string): boolean => search(text) !== undefined;
  const answer = await knock({ host: spec.host, port, isEnough }, limit, host.signal);
  if ("text" in answer) return sight(search(answer.text));
  return { holds: answer.isClosed && state === "absent", groups: undefined, reason: answer.reason };
}

function findingOf(groups: Groups | undefined, elapsedMs: number): Finding {
  const elapsed = Math.floor(elapsedMs / 1000);
  return { values: mapFromPlain({ elapsed, match_groups: groups ?? [] }) };
}

function conditionOf({ path, host, port, match, state, delay = 0 }: Spec): string {
  if (path === undefined && port === undefined) return `${formatDuration(delay)} have passed`;
  const subject = path ?? `port ${port ?? 0} of ${host}`;
  if (match !== undefined) {
    return `${subject} ${state === "present" ? "has" : "lacks"} text that matches ${match}`;
  }
  if (path !== undefined) return `${subject} ${state === "present" ? "exists" : "is gone"}`;
  return `${subject} is ${state === "present" ? "open" : "closed"}`;
}

function gaveUp(spec: Spec, reason: string | undefined): Finding["problem"] {
  const time = formatDuration(spec.timeout ?? DEFAULT_TIMEOUT_MS);
  return {
    code: "StepFailed",
    message: `waited ${time} in vain until ${conditionOf(spec)}${reason ? ` (${reason})` : ""}`,
    remedy: 'Find out why it does not happen, or raise "timeout".',
  };
}
