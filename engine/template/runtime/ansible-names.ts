// The names that Ansible gives to templates, and how each is written in tend.
const SPELLINGS = new Map([
  ["ansible_facts", "facts"],
  ["ansible_host", "node.address"],
  ["inventory_hostname", "node.name"],
  ["inventory_hostname_short", "node.name"],
  ["hostvars", "nodes, as in nodes[NAME].address or nodes[NAME].facts"],
  ["group_names", "node.groups"],
  ["groups.all", "nodes | list"],
]);

/** These start like facts, but are about Ansible's connection or its play. */
const SETTINGS =
  /^ansible_(?:(?:become|ssh|play|run|skip|parent|role|loop)(?:_|$)|\w+_(?:interpreter|mode)$|(?:user|port|password|connection|version|verbosity|limit|forks)$)/;

const FACT = /^((?:[\w.]+\.)?facts\.)?ansible_(\w+)$/;

/** A remedy for an undefined name, or a dotted one, if it is Ansible's. */
export function remedyForAnsibleName(name: string): string | undefined {
  if (name === "ansible_managed") {
    return 'tend has no such text. Write it out, or define the variable: ansible_managed: "Managed by tend".';
  }
  const [, owner = "facts.", fact] = SETTINGS.test(name) ? [] : (FACT.exec(name) ?? []);
  const spelling = SPELLINGS.get(name) ?? (fact && owner + fact);
  return spelling && `In tend that is ${spelling}.`;
}
