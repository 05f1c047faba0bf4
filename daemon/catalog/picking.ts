import { isMap, textOf, type Value } from "../../apis/values/value.ts";

/** The texts at a path such as `routes.domain`. A list on the way stands for each of its items. */
export function textsAt(value: Value | undefined, path: string): string[] {
  return pick(value, path.split("."));
}

function pick(value: Value | undefined, path: string[]): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => pick(item, path));
  const [key, ...rest] = path;
  if (key === undefined) return [textOf(value) ?? []].flat();
  if (!isMap(value)) return [];
  return key === "*" ? pick([...value.values()], rest) : pick(value.get(key), rest);
}
