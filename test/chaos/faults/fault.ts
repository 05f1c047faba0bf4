import type { Blow } from "../schedule.ts";
import type { Testbed } from "../testbed.ts";

export interface Strike extends Pick<Blow, "forMs" | "skewMs"> {
  testbed: Testbed;
  node: string;
  /** The other nodes, in an order that comes from the seed. */
  rest: string[];
}

export interface Damage {
  mend(): void | Promise<void>;
  /** The nodes at the far end of the links that it broke. */
  others?: string[];
}

export type Fault = (strike: Strike) => Damage | Promise<Damage>;
