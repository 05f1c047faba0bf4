// Transactions that have nothing to do with each other can be one write to the store.
import type { Guard, Operation, Transaction } from "../store/store.ts";
import { bytesIn, fitsWithRoom } from "../store/transaction.ts";

type Commit = (transaction: Transaction) => Promise<boolean>;

/** How each has fared. All have settled, and one that failed rejects. */
export type Verdicts = Map<Transaction, Promise<boolean>>;

/** Each fares as it would have alone, but for sharing its revision with others. */
export async function commitTogether(all: Transaction[], commit: Commit): Promise<Verdicts> {
  const verdicts: Verdicts = new Map();
  for (const group of groupsOf(all)) {
    const whole = commit(group.joined);
    for (const member of group.members) {
      // The store does not say whose guard has failed.
      const alone = (held: boolean): boolean | Promise<boolean> => held || commit(member);
      verdicts.set(member, group.members.length > 1 ? whole.then(alone) : whole);
    }
  }
  await Promise.allSettled(verdicts.values());
  return verdicts;
}

function groupsOf(all: Transaction[]): Group[] {
  const groups: Group[] = [];
  for (const transaction of all) {
    if (!groups.at(-1)?.admit(transaction)) groups.push(new Group(transaction));
  }
  return groups;
}

/** Has the effect of its members one after another, since none looks at what an earlier one writes. */
class Group {
  readonly members: Transaction[] = [];
  readonly joined: Transaction = { guards: [], operations: [] };
  private readonly guarded = new Set<string>();
  private readonly written = new Map<string, Operation>();
  private bytes = 0;

  constructor(first: Transaction) {
    this.add(first, first);
  }

  /** Returns false if it cannot be a member. */
  admit(transaction: Transaction): boolean {
    const { joined, written } = this;
    const guards = transaction.guards.filter((it) => !this.guarded.has(identityOf(it)));
    const operations = transaction.operations.filter((it) => !this.hasSame(it));
    const clashes =
      written.has(WHOLE_PREFIX) ||
      transaction.guards.some(({ key }) => written.has(key)) ||
      operations.some((it) => keyOf(it) === WHOLE_PREFIX || written.has(keyOf(it)));
    const fits = fitsWithRoom({
      guards: joined.guards.length + guards.length,
      operations: joined.operations.length + operations.length,
      bytes: this.bytes + bytesIn(operations),
    });
    if (clashes || !fits) return false;
    this.add(transaction, { guards, operations });
    return true;
  }

  private add(member: Transaction, { guards, operations }: Transaction): void {
    this.members.push(member);
    this.joined.guards.push(...guards);
    this.joined.operations.push(...operations);
    this.bytes += bytesIn(operations);
    for (const guard of guards) this.guarded.add(identityOf(guard));
    for (const operation of operations) this.written.set(keyOf(operation), operation);
  }

  /** As when many nodes hand in the same report. */
  private hasSame(operation: Operation): boolean {
    const other = this.written.get(keyOf(operation));
    if (operation.kind !== "put" || other?.kind !== "put") return false;
    return operation.lease === other.lease && operation.value.equals(other.value);
  }
}

/** Stands for any keys at all. No key is empty. */
const WHOLE_PREFIX = "";

function keyOf(operation: Operation): string {
  return operation.kind === "deletePrefix" ? WHOLE_PREFIX : operation.key;
}

function identityOf(guard: Guard): string {
  return JSON.stringify(guard);
}
