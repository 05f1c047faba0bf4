// Writes out what templates read of other hosts through `hostvars`.
import type { Value, ValueMap } from "../../../apis/values/value.ts";
import { isShareable } from "../../../engine/facts/index.ts";
import type { Site } from "../importing.ts";
import { additionsOf } from "./additions.ts";
import { factBehind } from "./facts.ts";
import { byHost } from "./hostvars.ts";
import { translateValue } from "./values.ts";

export function variablesOfOtherHosts(site: Site): ValueMap {
  const { ofHosts, needsHostvars } = additionsOf(site);
  const variables: ValueMap = new Map();
  if (needsHostvars) variables.set("hostvars", hostvars(site));
  // A value may add the names that it is built from, which this loop then comes to.
  for (const name of ofHosts) variables.set(byHost(name), valuesByHost(name, site));
  return variables;
}

function valuesByHost(name: string, site: Site): ValueMap {
  const byName: ValueMap = new Map();
  for (const [host, values] of site.importing.knowledge.hosts) {
    const written = values.get(name);
    if (written) byName.set(host, translateValue(written, site, { variable: name, host }));
  }
  return byName;
}

function hostvars(site: Site): Value {
  const { knowledge } = site.importing;
  const inInventory = new Set(
    [...knowledge.hosts.values()].flatMap((values) => [...values.keys()]),
  );
  const entries = new Map([
    ["inventory_hostname", "name"],
    ...(knowledge.hosts.size > 0 ? [] : [["ansible_host", "nodes[name].address"] as const]),
    ["group_names", "nodes[name].groups"],
  ]);
  for (const name of knowledge.mentioned) {
    const fact = factBehind(name);
    if (inInventory.has(name)) {
      additionsOf(site).ofHosts.add(name);
      entries.set(name, `${byHost(name)}[name] | default(omit)`);
    } else if (fact !== undefined && fact !== "local" && isShareable(fact)) {
      entries.set(name, `nodes[name].facts.${fact} | default(omit)`);
    } else if (name === "ansible_facts") entries.set(name, "nodes[name].facts");
  }
  return [
    "{% set all = {} %}",
    `{% for name in ${knowledge.hosts.size > 0 ? "groups.all" : "nodes"} %}`,
    "{% set _ = all.update({name: {",
    ...[...entries].map(([name, value]) => `  '${name}': ${value},`),
    "}}) %}",
    "{% endfor %}",
    "{{ all }}",
  ].join("\n");
}
