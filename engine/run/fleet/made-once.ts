// `once` in a computed value. What its step found is shared, and each node takes its `value` of that.
import { digestOf } from "../../../apis/digest.ts";
import type { AnswerTo, Owner, Plea, PleaOf } from "../../../apis/pleas.ts";
import { asProblem, Problem, type ProblemData } from "../../../apis/problem.ts";
import { encodeValue } from "../../../apis/values/codec.ts";
import type { ValueMap } from "../../../apis/values/value.ts";
import type { Computed } from "../../compile/computed.ts";
import { plead, type Coordinator, type Patience } from "../../coordinator.ts";
import { Suspended } from "../../module/host.ts";
import { decodeResult, encodeResult, type SharedResult } from "./shared-result.ts";

const NOT_KEPT: ProblemData = {
  code: "Conflict",
  message: "the cluster did not keep what this node had made",
  remedy: "Run the TaskBook again.",
};

/** One value that nodes agree on. */
export class MadeOnce {
  private readonly coordinator: Coordinator;
  private readonly patience: Patience;
  private readonly subject: Omit<PleaOf<"once">, "kind"> & { variable: Owner };

  /** Another step, or other `vars`, make another value. Its other fields may change freely. */
  constructor(
    { variable, name, computed }: { variable: Owner; name: string; computed: Computed },
    coordinator: Coordinator,
    patience: Patience,
  ) {
    const { written, body, once = "run" } = computed.step;
    const recipe = [body.module.name, "vars"].map((key) => written.get(key)?.value ?? null);
    const key = digestOf(
      encodeValue([variable.kind, variable.name, name, body.module.name, recipe]),
    );
    this.coordinator = coordinator;
    this.patience = patience;
    this.subject = { key, scope: once === "cluster" ? once : "run", variable };
  }

  /** What an earlier run has made for good, if one has. */
  async kept(): Promise<ValueMap | undefined> {
    const { key, scope, variable } = this.subject;
    const { result } = scope === "cluster" ? await this.ask({ kind: "kept", key, variable }) : {};
    return result === undefined ? undefined : decodeResult(result).values;
  }

  /** Even its maker takes it from the cluster, which may have turned to another node meanwhile. */
  async agreed(make: () => Promise<ValueMap>): Promise<ValueMap> {
    const plea = { kind: "once", ...this.subject } as const;
    let { share } = await this.ask(plea);
    if (!share) {
      const made = await resultOf(make);
      const [result, hasFailed] = [encodeResult(made), made.problem !== undefined];
      await this.ask({ ...plea, kind: "share", result, hasFailed });
      if (made.problem) throw new Problem(made.problem);
      ({ share } = await this.ask(plea));
      // A host that is alone keeps nothing for the length of one run.
      if (!share && this.subject.scope === "run") return made.values;
      if (!share) throw new Problem(NOT_KEPT);
    }
    const { problem, values } = decodeResult(share.result);
    if (problem) throw new Problem({ ...problem, message: `on ${share.node}: ${problem.message}` });
    return values;
  }

  private ask<Asked extends Plea>(plea: Asked): Promise<AnswerTo<Asked["kind"]>> {
    return plead(this.coordinator, plea, this.patience);
  }
}

async function resultOf(make: () => Promise<ValueMap>): Promise<SharedResult> {
  const nothing = { values: new Map(), assigned: new Map() };
  try {
    return { ...nothing, status: "unchanged", values: await make() };
  } catch (error) {
    if (error instanceof Suspended) throw error;
    return { ...nothing, status: "failed", problem: asProblem(error).toData() };
  }
}
