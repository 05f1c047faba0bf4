import { objectName as nameSchema } from "../../../apis/kinds/metadata.ts";
import { objectName } from "../output/output.ts";

const ALLOWED = nameSchema();

/** Gives each of Ansible's names one that tend allows, and that no other has. */
export class Names {
  private readonly given = new Map<string, string>();
  private readonly taken: Set<string>;

  /** Those of `known` that are allowed stay as they are. */
  constructor(known: Iterable<string> = []) {
    for (const name of known) if (ALLOWED.safeParse(name).success) this.given.set(name, name);
    this.taken = new Set(this.given.keys());
  }

  of(name: string): string {
    const own = this.given.get(name) ?? this.fresh(name);
    this.given.set(name, own);
    return own;
  }

  /** Another one each time. */
  fresh(wanted: string): string {
    const stem = objectName(wanted);
    let name = stem;
    for (let count = 2; this.taken.has(name); count++) name = `${stem}-${count}`;
    this.taken.add(name);
    return name;
  }
}
