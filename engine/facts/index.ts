// What a host knows about itself, under Ansible's names. Nothing here uses the network.
import { fromPlain, type Plain } from "../../apis/values/plain.ts";
import type { Value } from "../../apis/values/value.ts";
import { LazyMap } from "../template/contract.ts";
import { distribution } from "./distribution.ts";
import { network } from "./network.ts";
import { environment, hardware, platform, user } from "./system.ts";
import type { Topic } from "./topic.ts";

/** Cheap, stable from call to call, and fit for anyone who may see the Node. */
const BASIC_TOPICS: Topic[] = [platform, distribution, hardware, network, user];
const TOPICS: Topic[] = [...BASIC_TOPICS, environment];

export function basicFacts(): Record<string, Plain> {
  return Object.fromEntries(BASIC_TOPICS.flatMap((topic) => Object.entries(topic.gather())));
}

export interface FactOptions {
  /** Where custom facts are. The default is $TEND_FACTS_DIR, else /etc/tend/facts.d. */
  customFolder?: string;
  /** Ends the gatherings that are under way. */
  signal?: AbortSignal;
}

/** Whether other nodes may read a fact. */
export function isShareable(name: string): boolean {
  return BASIC_TOPICS.some((topic) => topic.names.includes(name));
}

/** Gathers each topic once, when one of its facts is first read. Read it inside `whenReady`. */
export function lazyFacts(options?: FactOptions): LazyMap;
export function lazyFacts(): LazyMap {
  const gathered = new Map<string, Value>();
  const read = (name: string): Value | undefined => {
    if (!gathered.has(name)) {
      const facts = TOPICS.find((topic) => topic.names.includes(name))?.gather() ?? {};
      for (const [key, fact] of Object.entries(facts)) gathered.set(key, fromPlain(fact));
    }
    return gathered.get(name);
  };
  return new LazyMap(() => TOPICS.flatMap((topic) => topic.names), read);
}
