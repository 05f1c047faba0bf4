import { toPlain } from "../../../apis/values/plain.ts";
import { whenReady } from "../../../engine/not-yet.ts";
import { LazyMap } from "../../../engine/template/index.ts";

/** A fact as ordinary data. */
export function read(facts: LazyMap, name: string) {
  const plain = (data) => {
    if (!(data instanceof LazyMap)) return data === undefined ? undefined : toPlain(data);
    return Object.fromEntries([...data.keys()].map((key) => [key, plain(data.get(key))]));
  };
  return whenReady(() => plain(facts.get(name)));
}

export async function readAll(facts: LazyMap, names: Iterable<string>) {
  const entries = [...names].map(async (name) => [name, await read(facts, name)]);
  return Object.fromEntries(await Promise.all(entries));
}
