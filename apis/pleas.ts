// What a run asks of the cluster where nodes have to agree. Each plea is safe to send again.
import * as z from "zod";
import { MiB } from "./limits.ts";
import type { ProblemData } from "./problem.ts";
import { LARGEST_STATE, STATE_NAME } from "./tofu-state.ts";

export const LARGEST_SHARE = 48 * MiB;
export const LONGEST_ABSENCE_MS = 24 * 3_600_000;

const key = z.string().regex(/^[\da-f]{64}$/);
const scope = z.enum(["run", "cluster"]);
const position = z.array(z.int()).max(1000);
const name = z.string().max(253);
/** The Variable or ClusterVariable of a computed value, and the namespace that reads it. */
const variable = z.object({ kind: name, namespace: name, name });
const stateName = z.string().regex(STATE_NAME);

export const PLEA = z.discriminatedUnion("kind", [
  /** To disrupt this node, within the budgets of its groups. */
  z.object({ kind: z.literal("slot") }),
  /** Ends a disruption that was no job's. A job's ends with its report. */
  z.object({ kind: z.literal("unslot") }),
  /** To be one of the `size` nodes in a serial step. */
  z.object({ kind: z.literal("seat"), key, size: z.int().min(1) }),
  z.object({ kind: z.literal("unseat"), key }),
  /** Says how far this node is, and waits until all of its batch are as far. */
  z.object({
    kind: z.literal("barrier"),
    position,
    hasFailed: z.boolean(),
  }),
  /** For the result of a step that runs once, or else to be the node that runs it. */
  z.object({
    kind: z.literal("once"),
    key,
    scope,
    variable: variable.optional(),
    /** Leaves the step to the nodes before it in its batch, unless they are past this place. */
    defersAt: position.optional(),
  }),
  z.object({
    kind: z.literal("share"),
    key,
    scope,
    variable: variable.optional(),
    result: z.string().max(LARGEST_SHARE),
    hasFailed: z.boolean(),
  }),
  /** For a computed value that has been made for good. */
  z.object({ kind: z.literal("kept"), key, variable }),
  /** To have another node perform a step. */
  z.object({
    kind: z.literal("delegate"),
    key,
    node: name,
    commission: z.string().max(LARGEST_SHARE),
  }),
  /** For how that ended. It can be withdrawn until the other node has begun. */
  z.object({ kind: z.literal("collect"), key, withdraws: z.boolean() }),
  /** Has the run wait this long for a node that is about to restart. */
  z.object({ kind: z.literal("away"), withinMs: z.number().min(0).max(LONGEST_ABSENCE_MS) }),
  /** For an OpenTofu state of the job's namespace, once no other run is changing it. */
  z.object({ kind: z.literal("readState"), name: stateName }),
  /** For that state and its lock. Only the node knows the `turn`, by which it saves. */
  z.object({ kind: z.literal("lockState"), name: stateName, turn: z.uuid() }),
  z.object({
    kind: z.literal("saveState"),
    name: stateName,
    turn: z.uuid(),
    content: z.string().max(LARGEST_STATE).optional(),
    unlocks: z.boolean(),
  }),
]);

export type Plea = z.infer<typeof PLEA>;
export type PleaOf<Kind extends Plea["kind"]> = Extract<Plea, { kind: Kind }>;

export type Owner = z.infer<typeof variable>;

export interface Share {
  /** Where it ran. */
  node: string;
  run: string;
  /** Whether an earlier run made it. */
  isKept: boolean;
  result: string;
}

interface Contents {
  /** A node that is in no group with a budget is told so at once, without the cluster. */
  slot: { isNeedless?: boolean };
  /** Without a share, it is this node's to run. */
  once: { share?: Share };
  kept: { result?: string };
  /** Without a verdict, `loss` says why there will be none. */
  collect: { verdict?: string; loss?: ProblemData; hasStarted: boolean };
  readState: { content?: string; lockedBy?: string };
  lockState: { content?: string };
}

export type AnswerTo<Kind extends Plea["kind"]> = Kind extends keyof Contents
  ? Contents[Kind]
  : object;

export interface Hindrance {
  /** Completes "waiting for ...". It changes only when the others get on. */
  waitingFor: string;
  remedy: string;
  /** Whether it is only that no control peer answers. */
  isOutage?: boolean;
}

/** One that can never be granted is refused with a Problem instead. */
export type Reply<Answer = object> = { answer: Answer } | Hindrance;

/** Orders places in a run. Each number is a step, an item or an attempt within the one before. */
export function comparePositions(a: readonly number[], b: readonly number[]): number {
  const index = a.findIndex((part, at) => part !== b[at]);
  if (index === -1) return a.length - b.length;
  return (a[index] ?? 0) - (b[index] ?? -1);
}
