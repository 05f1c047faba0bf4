import { readdirSync, readFileSync, statSync } from "node:fs";
import { constants } from "node:os";
import { pause } from "../../apis/waiting.ts";

/** The exit status of what was ended here. */
export const KILLED = 128 + constants.signals.SIGKILL;
/** Each command has this variable with a value of its own, which the daemons that it starts inherit. */
export const MARK = "TEND_COMMAND_ID";
const GRACE_MS = 2000;
const INTERRUPTED_GRACE_MS = 120_000;
const PATIENCE_MS = 5000;
const POLL_MS = 20;

interface Process {
  pid: number;
  parent: number;
  session: number;
  /** With the start time, which tells it from a later process that has the same pid. */
  identity: string;
}

/** Ends a session's leader and all that came from it: politely at first, then by force. */
export function endTree(leader: number): Promise<void> {
  return endTreeWithin(leader, GRACE_MS);
}

export async function endTreeWithin(leader: number, graceMs: number): Promise<void> {
  const seen = new Set(markedLike(leader));
  await endAll(() => findMembers([leader], seen), graceMs, leader);
}

/** Sends SIGINT to this process alone, and gives it a while to end. */
export async function interrupt(pid: number, meanwhile?: () => void): Promise<void> {
  const identity = identityOfProcess(pid);
  if (identity === undefined) return;
  send(pid, "SIGINT");
  const deadline = performance.now() + INTERRUPTED_GRACE_MS;
  while (identityOfProcess(pid) === identity && performance.now() < deadline) {
    meanwhile?.();
    await pause(POLL_MS);
  }
}

export interface Family {
  /** The value of `MARK` that its first process was given. */
  mark: string;
  /** That process, if it still runs. It may have written over its environment. */
  first: number | undefined;
  /** The `MARK` of those that look after it, and end by themselves when it has. */
  helpers: string;
}

/** Ends all that came from a program, of which no process need be left that it began with. */
export async function endMarked({ mark, first, helpers }: Family, graceMs: number): Promise<void> {
  const everyone = tracking([mark, helpers], first);
  await endAll(() => everyone().filter((pid) => markOf(pid) !== `${MARK}=${helpers}`), graceMs);
  await outlastMarked(helpers);
}

/** Waits for processes that are about to end by themselves, and ends those that do not. */
export async function outlastMarked(value: string): Promise<void> {
  const find = tracking([value]);
  const deadline = performance.now() + PATIENCE_MS;
  while (find().length > 0) {
    if (performance.now() > deadline) return endAll(find, 0);
    await pause(POLL_MS);
  }
}

/** Gives a way to list those that have one of these marks now, and all in their sessions or below. */
function tracking(values: string[], alsoPid?: number): () => number[] {
  const marks = new Set<string | undefined>(values.map((value) => `${MARK}=${value}`));
  const known = allProcesses().filter(({ pid }) => pid === alsoPid || marks.has(markOf(pid)));
  const sessions = known.map(({ session }) => session);
  const seen = new Set(known.map(({ identity }) => identity));
  return () => (known.length === 0 ? [] : findMembers(sessions, seen));
}

async function endAll(find: () => number[], graceMs: number, group?: number): Promise<void> {
  for (const signal of ["SIGTERM", "SIGKILL"] as const) {
    const deadline = performance.now() + (signal === "SIGTERM" ? graceMs : GRACE_MS);
    let members = find();
    for (const pid of members) send(pid, signal);
    while (members.length > 0 && performance.now() < deadline) {
      await pause(POLL_MS);
      members = find();
      if (signal === "SIGTERM") continue;
      if (group !== undefined) send(-group, signal);
      for (const pid of members) send(pid, signal);
    }
    if (members.length === 0) return;
  }
}

/** Ends at once every process whose `MARK` has this value. */
export function killMarked(value: string): void {
  for (const { pid } of allProcesses())
    if (markOf(pid) === `${MARK}=${value}`) send(pid, "SIGKILL");
}

/** The process that a command with this `MARK` began as, or the oldest that it has left. */
export function eldestMarked(value: string): number | undefined {
  const startOf = ({ identity }: Process): number => Number(identity.split("@")[1]);
  return allProcesses()
    .filter(({ pid }) => markOf(pid) === `${MARK}=${value}`)
    .sort((a, b) => startOf(a) - startOf(b) || a.pid - b.pid)[0]?.pid;
}

/** The command lines of a session's leader and all that came from it. */
export function commandsInTree(leader: number): string[][] {
  return findMembers([leader], new Set()).map(commandOf);
}

/** This user's processes that have this word in their command line. */
export function pidsWithWord(word: string): number[] {
  const isOwn = (pid: number): boolean =>
    statSync(`/proc/${pid}`, { throwIfNoEntry: false })?.uid === process.geteuid?.();
  return allProcesses().flatMap(({ pid }) =>
    commandOf(pid).includes(word) && isOwn(pid) ? [pid] : [],
  );
}

function commandOf(pid: number): string[] {
  try {
    return readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0").slice(0, -1);
  } catch {
    return [];
  }
}

/** It starts with the pid, and differs for a later process that has the same. */
export function identityOfProcess(pid: number): string | undefined {
  return readProcess(String(pid))[0]?.identity;
}

/** The identities of those that came from a command, also if they have left its session and parent. */
function markedLike(leader: number): string[] {
  const mark = markOf(leader);
  if (mark === undefined || mark === `${MARK}=${process.env[MARK]}`) return [];
  return allProcesses().flatMap(({ pid, identity }) => (markOf(pid) === mark ? [identity] : []));
}

function markOf(pid: number): string | undefined {
  try {
    const variables = readFileSync(`/proc/${pid}/environ`, "latin1").split("\0");
    return variables.find((it) => it.startsWith(`${MARK}=`));
  } catch {
    return undefined;
  }
}

function allProcesses(): Process[] {
  return readdirSync("/proc").flatMap((name) => (/^\d+$/.test(name) ? readProcess(name) : []));
}

/** Members are remembered, since one that left the session is lost when its parent ends. */
function findMembers(sessions: number[], seen: Set<string>): number[] {
  const all = allProcesses();
  const members = new Set(
    all.filter((it) => sessions.includes(it.session) || seen.has(it.identity)),
  );
  for (const member of members) {
    seen.add(member.identity);
    for (const other of all) if (other.parent === member.pid) members.add(other);
  }
  return Array.from(members, (member) => member.pid);
}

/** Nothing for a process that has ended, even if it has not been reaped. */
function readProcess(pid: string): Process[] {
  let stat: string;
  try {
    stat = readFileSync(`/proc/${pid}/stat`, "latin1");
  } catch {
    return [];
  }
  const [state, parent, , session, ...rest] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  if (state === "Z") return [];
  const identity = `${pid}@${rest[15] ?? ""}`;
  return [{ pid: Number(pid), parent: Number(parent), session: Number(session), identity }];
}

function send(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has ended already, or has become another user's.
  }
}
