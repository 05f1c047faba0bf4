import type { Variable, Variables } from "../../compile/value.ts";

/** What a role's `defaults/` and `vars/` give. */
export interface RoleValues {
  /** Tells it from the same role with other files. */
  key: string;
  defaults: Variables;
  vars: Variables;
}

/** What roles that are not private show to the steps around them: in a role, or in the TaskBook. */
export class Commons {
  readonly defaults = new Map<string, Variable>();
  readonly vars = new Map<string, Variable>();
  /** That of the TaskBook, or of the nearest private role. */
  readonly outermost: Commons;
  private readonly shown = new Set<string>();
  /** Undefined for the TaskBook's, and for that of a private role. */
  private readonly outer: Commons | undefined;

  constructor(outer?: Commons) {
    this.outer = outer;
    this.outermost = outer?.outermost ?? this;
  }

  /** Later ones win. One that has been shown before keeps its place. */
  show(roles: readonly RoleValues[]): void {
    for (const { key, defaults, vars } of roles.filter((it) => !this.shown.has(it.key))) {
      this.shown.add(key);
      for (const [name, variable] of defaults) this.defaults.set(name, variable);
      for (const [name, variable] of vars) this.vars.set(name, variable);
    }
    this.outer?.show(roles);
  }
}
