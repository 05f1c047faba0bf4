import type { Value, ValueMap } from "../../apis/values/value.ts";
import { whenReady } from "../not-yet.ts";
import { LazyMap, OMIT, type Data } from "../template/contract.ts";
import { isShareable, lazyFacts } from "./index.ts";

/** One fact, whole, for another node. The map is empty if there is none that it may read. */
export async function sharedFact(name: string, signal: AbortSignal): Promise<ValueMap> {
  const facts = lazyFacts({ signal });
  const fact = await whenReady(() => whole(isShareable(name) ? facts.get(name) : undefined));
  return new Map(fact === undefined ? [] : [[name, fact]]);
}

function whole(data: Data | undefined): Value | undefined {
  if (data === OMIT) return undefined;
  if (!(data instanceof LazyMap)) return data;
  return new Map([...data.keys()].map((key) => [key, whole(data.get(key)) ?? null]));
}
