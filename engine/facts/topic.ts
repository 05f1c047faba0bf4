import type { Value } from "../../apis/values/value.ts";
import type { Probe } from "./probe.ts";

/** Whole numbers become integers. What is undefined, this host does not have. */
export type Fact = Value | undefined | Fact[] | { [key: string]: Fact };
export type Facts<Name extends string = string> = Partial<Record<Name, Fact>>;

interface Traits {
  /** Other nodes may not read it. */
  isPrivate?: boolean;
  /** Found by name only, so that printing `facts` neither pays for it nor shows it. */
  isUnlisted?: boolean;
}

/** Facts that are gathered together, from files that answer at once. */
export interface QuickTopic extends Traits {
  names: readonly string[];
  gather(): Facts;
}

/** Facts that take a process, or that could block. */
export interface SlowTopic extends Traits {
  names: readonly string[];
  ask(probe: Probe): Promise<Facts>;
}

export type Topic = QuickTopic | SlowTopic;

export function quickTopic<const Name extends string>(
  names: readonly Name[],
  gather: () => Record<NoInfer<Name>, Fact>,
  traits?: Traits,
): QuickTopic {
  return { names, gather, ...traits };
}

export function slowTopic<const Name extends string>(
  names: readonly Name[],
  ask: (probe: Probe) => Promise<Record<NoInfer<Name>, Fact>>,
  traits?: Traits,
): SlowTopic {
  return { names, ask, ...traits };
}
