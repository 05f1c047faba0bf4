// `apply` waits for each object whose kind has a Ready condition. TaskBooks have their runs instead.
import { kindNamed } from "../apis/kinds/index.ts";
import { Repository, type RepositoryStatus } from "../apis/kinds/repository.ts";
import { TaskBook, type Condition } from "../apis/kinds/task-book.ts";
import { UNREADY_RETRY_MS } from "../apis/limits.ts";
import { describeReference, referenceTo, type Reference, type TendObject } from "../apis/object.ts";
import type { ProblemData } from "../apis/problem.ts";
import { formatDuration } from "../apis/schema/units.ts";
import { toPlain } from "../apis/values/plain.ts";
import type { Change } from "../client/changes.ts";
import type { Client } from "../client/client.ts";
import { EXIT } from "./exit.ts";
import { formatReference } from "./output/changes.ts";
import { reportProblems } from "./output/problems.ts";
import { troubleOf } from "./output/repository.ts";
import { asArguments } from "./output/restraints.ts";
import { oneLine, say, warn } from "./output/terminal.ts";

/** Time for a node's next try to start, and on a busy host to end. */
const SECOND_THOUGHTS_MS = UNREADY_RETRY_MS + 8000;
/** A Secret may bring the credentials, and a TaskBook the programs. */
const MENDED_ELSEWHERE = ["NoCredentials", "Lacking"];

interface Status {
  observedGeneration?: number;
  conditions?: Condition[];
}

interface Waiting {
  timeout: number;
  isText: boolean;
}

/** Sets the exit status, and says why, if one is not ready in the end. */
export async function awaitReadiness(
  client: Client,
  changes: Change[],
  waiting: Waiting,
): Promise<void> {
  const awaited = changes.filter(({ kind }) => hasReadiness(kind));
  const kinds = [...new Set(awaited.map(({ kind }) => kind))];
  const deadline = AbortSignal.timeout(waiting.timeout);
  const problems: ProblemData[] = [];
  // Repositories go last, since they may need the Secrets.
  for (const kind of kinds.sort(
    (a, b) => Number(a === Repository.name) - Number(b === Repository.name),
  )) {
    const group = awaited.filter((change) => change.kind === kind);
    const statuses = await statusesOf(client, group, deadline, ["Unknown"]);
    const doubted = group.filter((change) => mayBeOld(change, statuses.get(keyOf(change))));
    for (const [key, status] of await afresh(client, doubted, deadline)) statuses.set(key, status);
    problems.push(...group.flatMap((it) => verdictOn(it, statuses.get(keyOf(it)), waiting)));
  }
  if (problems.length === 0) return;
  reportProblems(problems);
  process.exitCode = EXIT.failed;
}

function hasReadiness(kind: string): boolean {
  const { status = {} } = kindNamed(kind);
  return kind !== TaskBook.name && "conditions" in status && "observedGeneration" in status;
}

/** Of those whose status has caught up with their spec by the deadline. They are of one kind. */
async function statusesOf(
  client: Client,
  references: Reference[],
  deadline: AbortSignal,
  waitedOut: string[],
): Promise<Map<string, Status>> {
  const open = new Set(references.map(keyOf));
  const statuses = new Map<string, Status>();
  const kind = references[0]?.kind;
  if (kind === undefined) return statuses;
  const note = (object: TendObject): void => {
    const key = keyOf(referenceTo(object));
    const status = (object.status ? toPlain(object.status) : {}) as Status;
    const isCurrent = Number(status.observedGeneration) === object.metadata.generation;
    if (!isCurrent || !open.has(key)) return;
    statuses.set(key, status);
    if (!waitedOut.includes(readyIn(status)?.status ?? "")) open.delete(key);
  };

  const [namespace, ...others] = new Set(references.map((it) => it.namespace));
  const query = { kind, namespace, allNamespaces: others.length > 0 };
  const { items, resourceVersion } = await client.list(query);
  items.forEach(note);
  if (open.size === 0) return statuses;
  for await (const { object } of client.watch({ ...query, resourceVersion }, deadline)) {
    note(object);
    if (open.size === 0) break;
  }
  return statuses;
}

/** A failure may be older than this apply, which may have mended its cause in another object. */
function mayBeOld({ action }: Change, status: Status | undefined): boolean {
  const ready = readyIn(status);
  return (
    ready?.status === "False" && (action === "unchanged" || MENDED_ELSEWHERE.includes(ready.reason))
  );
}

/** A Repository is asked again. Any other kind is given a moment. */
async function afresh(
  client: Client,
  doubted: Change[],
  deadline: AbortSignal,
): Promise<Map<string, Status>> {
  if (doubted[0]?.kind !== Repository.name) {
    const moment = AbortSignal.any([deadline, AbortSignal.timeout(SECOND_THOUGHTS_MS)]);
    return statusesOf(client, doubted, moment, ["Unknown", "False"]);
  }
  const statuses = new Map<string, Status>();
  for (const change of doubted) {
    try {
      statuses.set(keyOf(change), (await client.repositories.sync(change, deadline)).status);
    } catch (error) {
      if (!deadline.aborted) throw error;
    }
  }
  return statuses;
}

function verdictOn(
  change: Change,
  status: Status | undefined,
  { timeout, isText }: Waiting,
): ProblemData[] {
  const subject = describeReference(change);
  const remedy = `It is stored. See "tend describe ${change.kind.toLowerCase()} ${asArguments(change)}".`;
  const ready = readyIn(status);
  if (!status || ready?.status === "Unknown") {
    const reason = ready ? `: ${ready.message}` : "";
    return [
      {
        code: "Timeout",
        message: `${subject} is not ready after ${formatDuration(timeout)}${reason}`,
        remedy,
      },
    ];
  }
  if (!ready || ready.reason === "Suspended") return [];
  if (change.kind === Repository.name) {
    (status as RepositoryStatus).warnings?.forEach(warn);
    if (ready.status === "False") return troubleOf(change, status as RepositoryStatus);
    if (isText) say(`${formatReference(change)} is ready: ${oneLine(ready.message)}`);
  }
  if (ready.status === "True") return [];
  return [{ code: "Environment", message: `${subject} is not ready: ${ready.message}`, remedy }];
}

function readyIn(status: Status | undefined): Condition | undefined {
  return status?.conditions?.find(({ type }) => (type as string) === "Ready");
}

function keyOf({ namespace, name }: Reference): string {
  return `${namespace}/${name}`;
}
