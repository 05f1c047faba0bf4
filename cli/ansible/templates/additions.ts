// What translations count on, and the output must therefore have.
import { mapFromPlain } from "../../../apis/values/plain.ts";
import { isMap, type Value, type ValueMap } from "../../../apis/values/value.ts";
import type { Importing, Site } from "../importing.ts";
import { objectOf } from "../output/output.ts";

export class Additions {
  /** For the `vars` of every TaskBook. */
  readonly defaults: ValueMap = new Map();
  /** The inventory's variables that are read of other hosts. */
  readonly ofHosts = new Set<string>();
  /** Whether `hostvars` is used in a way that only a variable of that name can serve. */
  needsHostvars = false;
  readonly computed: ValueMap = new Map();
  readonly passwords: ValueMap = new Map();
  /** Each host has its own of these. */
  readonly passwordsOfHosts: ValueMap = new Map();
  private readonly names = new Map<string, string>();

  /** A variable's name like `hint`, which is the same for the same `identity` and for no other. */
  nameFor(identity: string, hint: string): string {
    const known = this.names.get(identity);
    if (known !== undefined) return known;
    const stem = (hint.match(/[A-Za-z0-9]+/g) ?? []).slice(0, 5).join("_").toLowerCase();
    const taken = new Set(this.names.values());
    let name = stem;
    for (let count = 2; taken.has(name); count++) name = `${stem}_${count}`;
    this.names.set(identity, name);
    return name;
  }
}

const additions = new WeakMap<Importing, Additions>();

export function additionsOf({ importing }: Site): Additions {
  const own = additions.get(importing) ?? new Additions();
  additions.set(importing, own);
  return own;
}

export const PASSWORDS = "passwords";

/** `ofHosts` are the variables that stand for `hostvars`. */
export function writeAdditions(site: Site, ofHosts: ValueMap): void {
  const { output, knowledge } = site.importing;
  const { defaults, computed, passwords, passwordsOfHosts } = additionsOf(site);
  if (ofHosts.size > 0) {
    output.addDocument("variables.yaml", objectOf("Variable", "other-hosts", { values: ofHosts }));
  }
  if (computed.size > 0) {
    output.addDocument("variables.yaml", objectOf("Variable", "lookups", { computed }));
  }
  if (passwords.size > 0) {
    const spec = { target: { all: true }, generate: passwords };
    output.addDocument("secrets.yaml", objectOf("Secret", PASSWORDS, spec));
  }
  for (const host of passwordsOfHosts.size > 0 ? knowledge.hosts.keys() : []) {
    const spec = { target: { nodes: [host] }, generate: passwordsOfHosts };
    output.addDocument("secrets.yaml", objectOf("Secret", `${PASSWORDS}-${host}`, spec));
  }
  const documents = [...output.files.values()].flatMap((file) =>
    file.type === "yaml" ? file.documents : [],
  );
  if (defaults.size > 0) for (const document of documents) addDefaults(document, defaults);
}

function addDefaults(document: Value, defaults: ValueMap): void {
  const spec = isMap(document) && document.get("kind") === "TaskBook" && document.get("spec");
  if (!isMap(spec)) return;
  const own = spec.get("vars");
  const vars = isMap(own) ? own : mapFromPlain({});
  for (const [name, value] of defaults) if (!vars.has(name)) vars.set(name, value);

  // They are read before the steps.
  const later = [...spec].filter(([key]) => key === "steps" || key === "handlers");
  for (const [key] of later) spec.delete(key);
  spec.set("vars", vars);
  for (const [key, value] of later) spec.set(key, value);
}
