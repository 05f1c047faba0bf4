// Keeps `append` and `update` from changing the context's own values. Copying every variable that
// is read would make all templates pay for the few that change one. So a rendering starts on the
// originals, and the first attempt at a change starts it again on copies.
import { type Context, type Data, filesOf, LazyMap } from "../contract.ts";
import { spend } from "./budget.ts";
import { type Read, unlistedOf, withUnlisted } from "./unlisted.ts";

class Restart extends Error {}

let isOnCopies = false;

/** Must be called before a list or a map is changed in place. */
export function beforeChange(): void {
  if (!isOnCopies) throw new Restart();
}

/** `work` may run twice, so it must have no effect but its result. */
export function isolated<T>(context: Context, work: (context: Context) => T): T {
  const outer = isOnCopies;
  try {
    isOnCopies = false;
    return work(context);
  } catch (error) {
    if (!(error instanceof Restart)) throw error;
    isOnCopies = true;
    return work({
      ...filesOf(context),
      lookup: copying((name) => context.lookup(name)),
      names: () => context.names(),
    });
  } finally {
    isOnCopies = outer;
  }
}

function copying(read: Read): Read {
  const copies = new Map<string, Data | undefined>();
  return (name) => {
    if (!copies.has(name)) {
      const data = read(name);
      copies.set(
        name,
        data instanceof LazyMap ? new LazyMap(data.keys, copying(data.get)) : copy(data),
      );
    }
    return copies.get(name);
  };
}

function copy<T>(data: T): T;
function copy(data: unknown): unknown {
  spend(1);
  if (Array.isArray(data)) return data.map(copy<unknown>);
  if (!(data instanceof Map)) return data;
  const entries = new Map(Array.from(data, ([key, value]) => [key, copy<unknown>(value)]));
  const unlisted = unlistedOf(data);
  return withUnlisted(entries, unlisted && copying(unlisted));
}
