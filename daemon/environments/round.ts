// Takes an operation as far as it can go now. All that it goes by is stored, so any leader can.
import { inDependencyOrder } from "../../apis/dependencies.ts";
import { Environment } from "../../apis/kinds/environment.ts";
import { referenceTo } from "../../apis/object.ts";
import { someOf } from "../coordination/petition.ts";
import type { ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { specIn } from "../state/world.ts";
import { layoutOf, type Layout, type Member } from "./layout.ts";
import { moveOf, type Move } from "./moves.ts";
import { isUnderWay } from "./phases.ts";
import type { OperationRecord, ProvisionRecord } from "./records.ts";

export type Progress = Pick<OperationRecord, "phase" | "message" | "done" | "total">;

/** The Resources that an operation concerns. */
export function scopeOf(
  layout: Layout,
  environment: string,
  { direction, resources }: Pick<OperationRecord, "direction" | "resources">,
): readonly Member[] {
  const members = layout.membersOf(environment);
  if (!resources) return members;
  const names = new Set(resources);
  const chosen = members.filter(({ name }) => names.has(name));
  return direction === "up" ? layout.withNeeds(chosen) : chosen;
}

/** The same, each after those that it has to wait for. */
export function inOrder(layout: Layout, environment: string, operation: OperationRecord): Member[] {
  const ordered = inDependencyOrder(scopeOf(layout, environment, operation), ({ name, needs }) => ({
    namespace: "",
    name,
    dependsOn: needs,
  }));
  return operation.direction === "up" ? ordered : ordered.reverse();
}

export class Round {
  /** In an order in which they can be written one by one. */
  readonly moves: Move[] = [];
  private readonly state: State;
  private readonly environment: ObjectRecord;
  private readonly operation: OperationRecord;
  private readonly layout: Layout;
  private readonly scope: ReadonlySet<Member>;
  private readonly moved = new Map<Member, ProvisionRecord>();

  constructor(state: State, environment: ObjectRecord, operation: OperationRecord) {
    const { namespace, name } = referenceTo(environment);
    this.state = state;
    this.environment = environment;
    this.operation = operation;
    this.layout = layoutOf(state.world, namespace);
    this.scope = new Set(inOrder(this.layout, name, operation));
    if (this.halt === undefined) this.advance();
  }

  /** As it is once the moves have been written. */
  get progress(): Progress {
    const { direction } = this.operation;
    const all = [...this.scope];
    const counts = { done: all.filter((it) => this.isDone(it)).length, total: all.length };
    const running = this.running.map(({ name }) => name);
    if (running.length > 0) {
      const verb = direction === "up" ? "provisioning" : "destroying";
      return { ...counts, phase: "running", message: `${verb} ${someOf(running)}` };
    }
    if (counts.done === counts.total) {
      const message = `${counts.total} ${counts.total === 1 ? "Resource is" : "Resources are"} ${direction}`;
      return { ...counts, phase: "succeeded", message };
    }
    return { ...counts, phase: "failed", message: this.halt ?? this.describeFailure(all) };
  }

  get running(): Member[] {
    return [...this.scope].filter((it) => isUnderWay(this.provisionOf(it)?.phase));
  }

  /** Why nothing more is started. */
  private get halt(): string | undefined {
    const { cancelledBy, direction } = this.operation;
    if (cancelledBy !== undefined) return `${cancelledBy} cancelled it`;
    const isProtected = direction === "down" && specIn(Environment, this.environment).protected;
    return isProtected ? "it has been protected meanwhile" : undefined;
  }

  private advance(): void {
    const { state, environment, operation, layout } = this;
    const circumstances = {
      state,
      environment,
      operation,
      layout,
      provisionOf: this.provisionOf.bind(this),
    };
    let room = specIn(Environment, this.environment).parallel - this.running.length;
    for (const member of this.scope) {
      if (room <= 0) return;
      if (this.isDealtWith(member) || isUnderWay(this.provisionOf(member)?.phase)) continue;
      if (!this.goesAfter(member).every((it) => this.isDone(it))) continue;
      const move = moveOf(member, circumstances);
      if (move.run) room -= 1;
      this.moved.set(member, move.next);
      this.moves.push(move);
    }
  }

  private goesAfter(member: Member): Member[] {
    const { layout, operation, scope } = this;
    const others =
      operation.direction === "up" ? layout.needsOf(member) : layout.dependantsOf(member.name);
    return others.filter((it) => scope.has(it));
  }

  private describeFailure(all: Member[]): string {
    const failed = all.filter((it) => this.isDealtWith(it) && !this.isDone(it));
    const waiting = all.filter((it) => !this.isDealtWith(it)).map(({ name }) => name);
    const reason = failed[0] && this.provisionOf(failed[0])?.reason;
    const rest = waiting.length > 0 ? `; not reached: ${someOf(waiting)}` : "";
    return `${someOf(failed.map(({ name }) => name))} failed (${reason})${rest}`;
  }

  private provisionOf(member: Member): ProvisionRecord | undefined {
    return this.moved.get(member) ?? this.state.cache.provisions.get(member.id);
  }

  private isDealtWith(member: Member): boolean {
    const { operation, pass } = this.provisionOf(member) ?? {};
    return operation === this.operation.id && pass === this.operation.pass;
  }

  private isDone(member: Member): boolean {
    return this.isDealtWith(member) && this.provisionOf(member)?.phase === this.operation.direction;
  }
}
