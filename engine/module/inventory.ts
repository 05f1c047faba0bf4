// The lists that facts give, for the queries that give them too.
import { mapFromPlain } from "../../apis/values/plain.ts";
import type { ValueMap } from "../../apis/values/value.ts";
import { packages } from "../facts/packages.ts";
import { Probe } from "../facts/probe.ts";
import { services } from "../facts/services.ts";
import type { Host } from "./host.ts";

const TOPICS = { packages, services };

/** By name, as the host has them now. */
export async function takeInventory(name: keyof typeof TOPICS, host: Host): Promise<ValueMap> {
  const facts = mapFromPlain(await TOPICS[name].ask(new Probe(name, { signal: host.signal })));
  return facts.get(name) as ValueMap;
}
