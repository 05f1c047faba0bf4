import { readEvents } from "./events.ts";
import { Failure, withQuery } from "./http.ts";
import { pathTo, pluralOf, type Address, type Kinds, type Stored } from "./objects.ts";
import { useRemote, type Remote } from "./use-remote.ts";

type Change = { type: "synced" } | { type: "added" | "modified" | "deleted"; object: Stored };

export type Lists<Plural extends keyof Kinds> = { [It in Plural]: Kinds[It][] };

/** All objects of some kinds, kept current. An empty namespace is all that the user may read. */
export function useObjects<Plural extends keyof Kinds>(
  plurals: Plural[],
  namespace = "",
): Remote<Lists<Plural>> {
  const path = withQuery("/watch", { kinds: plurals.join(), namespace });
  return useRemote(path, async (publish, signal) => {
    const kinds = new Map(plurals.map((plural) => [plural as string, new Map<string, Stored>()]));
    const snapshot = (): Lists<Plural> =>
      Object.fromEntries([...kinds].map(([it, all]) => [it, [...all.values()]])) as Lists<Plural>;
    let isSynced = false;
    await readEvents(path, signal, (data) => {
      const change = data as Change;
      if (change.type === "synced") isSynced = true;
      else if ("object" in change) {
        const all = kinds.get(pluralOf(change.object.kind));
        if (change.type === "deleted") all?.delete(pathTo(change.object));
        else all?.set(pathTo(change.object), change.object);
      }
      if (isSynced) publish(snapshot);
    });
    throw new Error("a watch has no end");
  });
}

/** One object, with all of its namespace that are of its kind or the other kinds. */
export function useObject<Own extends keyof Kinds, Other extends keyof Kinds = never>(
  plural: Own,
  { namespace, name }: Address,
  others: Other[] = [],
): Remote<Lists<Own | Other> & { object: Kinds[Own] }> {
  const { value, failure } = useObjects<Own | Other>([plural, ...others], namespace);
  if (!value) return { failure };
  const object = value[plural].find(({ metadata }) => metadata.name === name);
  if (object) return { value: { ...value, object } };
  const message = `there is nothing named "${name}" among the ${plural}`;
  return { failure: new Failure(404, { message, remedy: "It may have been deleted." }) };
}
