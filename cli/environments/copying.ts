// The objects of one Environment under another name.
import { objectName } from "../../apis/kinds/metadata.ts";
import type { TendObject } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import { isInstant } from "../../apis/time/instant.ts";
import { isMap, textOf, textsIn, type Value, type ValueMap } from "../../apis/values/value.ts";

export interface Terms {
  name: string;
  vars: ValueMap;
  description?: string;
  expires?: string;
}

/** Resources of the original are renamed. Those that it needs from other Environments are shared. */
export function copyOf(original: TendObject, resources: TendObject[], terms: Terms): TendObject[] {
  const { name, vars, description, expires } = terms;
  const aliases = new Set(resources.map(aliasOf));
  const names = new Map(
    resources.map((it) => [it.metadata.name, checked(`${name}-${stemOf(it, original, aliases)}`)]),
  );

  const spec = new Map(original.spec);
  const inherited = spec.get("vars");
  if (vars.size > 0) spec.set("vars", new Map([...(isMap(inherited) ? inherited : []), ...vars]));
  if (description !== undefined) spec.set("description", description);
  // The original's last day is not the copy's.
  if (isInstant(textOf(spec.get("expires")) ?? "")) spec.delete("expires");
  if (expires !== undefined) spec.set("expires", expires);
  spec.delete("protected");

  const copies = resources.map((resource) => {
    const own = new Map(resource.spec).set("environment", name).set("alias", aliasOf(resource));
    // It stands for the very thing that the original does.
    if (!own.get("provision")) own.delete("destroy");
    const renamed = (need: Value): Value => names.get(textOf(need) ?? "") ?? need;
    const needs = own.get("dependsOn");
    if (needs) own.set("dependsOn", [needs].flat().map(renamed));
    return renamedTo(names.get(resource.metadata.name) ?? "", resource, own);
  });
  return [renamedTo(checked(name), original, spec), ...copies];
}

/** What the copy would share with the original, since no template tells the two apart. */
export function warningsOfCopy(objects: TendObject[], vars: ValueMap): string[] {
  const fixed = objects
    .flatMap(({ spec }) =>
      [spec.get("entrypoints") ?? [], spec.get("statusEndpoints") ?? []].flat(),
    )
    .filter((endpoint) => !textsIn(endpoint).some((text) => /\{[{%]/.test(text)))
    .map((endpoint) => textsIn(endpoint)[0] ?? "");
  const shadowed = objects.slice(1).flatMap(({ metadata, spec }) => {
    const holders = [spec, spec.get("provision"), spec.get("destroy")].filter(isMap);
    const own = holders.map((it) => it.get("vars")).filter(isMap);
    const names = [...vars.keys()].filter((name) => own.some((it) => it.has(name)));
    return names.map(
      (name) => `${metadata.name} has its own "${name}", which is stronger than --var`,
    );
  });
  if (fixed.length === 0) return shadowed;
  const more = fixed.length > 1 ? ` and ${fixed.length - 1} more` : "";
  const remedy = "Put a template in each, such as {{ environment.name }}.";
  return [`the copy has the original's address ${fixed[0]}${more}. ${remedy}`, ...shadowed];
}

function aliasOf({ spec, metadata }: TendObject): string {
  return textOf(spec.get("alias")) ?? metadata.name;
}

/** The copy of `staging-db` is `pr-7-db`. */
function stemOf(
  resource: TendObject,
  { metadata: { name } }: TendObject,
  taken: Set<string>,
): string {
  const alias = aliasOf(resource);
  const rest = alias.slice(name.length + 1);
  return alias.startsWith(`${name}-`) && !taken.has(rest) ? rest : alias;
}

function renamedTo(
  name: string,
  { kind, metadata, files }: TendObject,
  spec: ValueMap,
): TendObject {
  const { namespace, labels, annotations } = metadata;
  return { kind, metadata: { name, namespace, labels, annotations }, spec, files };
}

function checked(name: string): string {
  if (objectName().safeParse(name).success) return name;
  throw new Problem({
    code: "Usage",
    message: `"${name}" cannot be an object's name`,
    remedy:
      'Give the copy a short name of letters, digits, ".", "_" and "-". With a Resource\'s it may have 63.',
  });
}
