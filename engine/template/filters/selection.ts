// Filters that apply another filter, or a test, to each item.
import { getPath } from "../runtime/access.ts";
import { spend } from "../runtime/budget.ts";
import type { Builtin, Builtins, Catalogue, Invoke } from "../runtime/builtin.ts";
import { asDict, asItems, asText } from "../runtime/expect.ts";
import { isTruthy, type Item, Undefined } from "../runtime/item.ts";
import { fault } from "../runtime/problems.ts";

/** As in Jinja, anything false counts as an empty list. */
function itemsIn(list: Item): readonly Item[] {
  const items = isTruthy(list) ? asItems(list) : [];
  spend(items.length);
  return items;
}

function mapAttribute(list: Item, keywords: Item): Item[] {
  const options = asDict(keywords);
  const path = options.get("attribute");
  const fallback = options.get("default") ?? null;
  if (path === undefined || options.size > (options.has("default") ? 2 : 1)) {
    throw fault(
      "map needs a filter or an attribute",
      "Write map('upper') or map(attribute='name').",
    );
  }
  return itemsIn(list).map((item) => {
    const found = getPath(item, path);
    return found instanceof Undefined && fallback !== null ? fallback : found;
  });
}

export function selectionFilters(
  filterNamed: (name: string) => Invoke,
  tests: Catalogue,
): Builtins {
  function choose(list: Item, path: Item, args: Item, keywords: Item, wanted: boolean): Item[] {
    const [name, ...rest] = asItems(args);
    const test = name === undefined ? undefined : tests.require(asText(name));
    const options = asDict(keywords);
    return itemsIn(list).filter((item) => {
      const subject = getPath(item, path);
      return isTruthy(test ? test([subject, ...rest], options) : subject) === wanted;
    });
  }

  function byItem(wanted: boolean): Builtin {
    return [
      "value, *args, **kwargs",
      (list, args, keywords) => choose(list, null, args, keywords, wanted),
    ];
  }

  function byAttribute(wanted: boolean): Builtin {
    return [
      "value, attr, *args, **kwargs",
      (list, path, args, keywords) => choose(list, path, args, keywords, wanted),
    ];
  }

  function map(list: Item, args: Item, keywords: Item): Item[] {
    const [name, ...rest] = asItems(args);
    if (name === undefined) return mapAttribute(list, keywords);
    const filter = filterNamed(asText(name));
    const options = asDict(keywords);
    return itemsIn(list).map((item) => filter([item, ...rest], options));
  }

  return {
    map: ["value, *args, **kwargs", map],
    select: byItem(true),
    reject: byItem(false),
    selectattr: byAttribute(true),
    rejectattr: byAttribute(false),
  };
}
