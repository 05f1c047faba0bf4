// `apply` waits for each object whose kind has a Ready condition. TaskBooks have their runs instead.
import { kindNamed } from "../apis/kinds/index.ts";
import { Repository, type RepositoryStatus } from "../apis/kinds/repository.ts";
import { TaskBook, type Condition } from "../apis/kinds/task-book.ts";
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
    const statuses = await statusesOf(client, kind, group, deadline);
    for (const change of group) {
      const status = await afresh(client, change, statuses.get(keyOf(change)), deadline);
      problems.push(...verdictOn(change, status, waiting));
    }
  }
  if (problems.length === 0) return;
  reportProblems(problems);
  process.exitCode = EXIT.failed;
}

function hasReadiness(kind: string): boolean {
  const { status = {} } = kindNamed(kind);
  return kind !== TaskBook.name && "conditions" in status && "observedGeneration" in status;
}

/** Of those whose status has caught up with their spec by the deadline. `Unknown` is waited out. */
async function statusesOf(
  client: Client,
  kind: string,
  references: Reference[],
  deadline: AbortSignal,
): Promise<Map<string, Status>> {
  const open = new Set(references.map(keyOf));
  const statuses = new Map<string, Status>();
  const note = (object: TendObject): void => {
    const key = keyOf(referenceTo(object));
    const status = (object.status ? toPlain(object.status) : {}) as Status;
    const isCurrent = Number(status.observedGeneration) === object.metadata.generation;
    if (!isCurrent || !open.has(key)) return;
    statuses.set(key, status);
    if (readyIn(status)?.status !== "Unknown") open.delete(key);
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

/** A Repository's failure may be older than this apply, which may have mended its cause. */
async function afresh(
  client: Client,
  change: Change,
  status: Status | undefined,
  deadline: AbortSignal,
): Promise<Status | undefined> {
  const ready = readyIn(status);
  const mayBeOld = change.action === "unchanged" || ready?.reason === "NoCredentials";
  if (change.kind !== Repository.name || ready?.status !== "False" || !mayBeOld) return status;
  return client.repositories.sync(change, deadline).then(
    (outcome) => outcome.status,
    () => status,
  );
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
