import type { Variable, Variables } from "../compile/value.ts";

interface Extras {
  /** Stronger than the frame's variables: the result that its conditions test. */
  bound?: Variables;
  /** The params of an included file. What is assigned to one stays inside that file. */
  params?: ReadonlySet<string>;
  /** Where files are looked for first from here on: empty, or the root of a Repository's. */
  root?: string;
  /** Hears of every name that is looked for here. */
  onLookup?(name: string): void;
}

/** The variables of one step, group or include, for one item of its loop. */
export class Frame {
  readonly parent: Frame | undefined;
  readonly root: string | undefined;
  private readonly variables: Variables;
  private readonly extras: Extras;
  /** What steps inside have assigned since: a param's new value, or nothing, to look further out. */
  private reassigned: Map<string, Variable | undefined> | undefined;

  constructor(parent: Frame | undefined, variables: Variables, extras: Extras = {}) {
    this.parent = parent;
    this.root = extras.root ?? parent?.root;
    this.variables = variables;
    this.extras = extras;
  }

  with(name: string, variable: Variable): Frame {
    const bound = new Map(this.extras.bound).set(name, variable);
    const frame = new Frame(this.parent, this.variables, { bound, root: this.root });
    frame.reassigned =
      this.reassigned && new Map([...this.reassigned].filter(([it]) => it !== name));
    return frame;
  }

  /** The item goes around the step's variables, so that one of the same name can build on it. */
  withItem(name: string, item: Variable): Frame {
    return new Frame(new Frame(this.parent, new Map([[name, item]])), this.variables);
  }

  get(name: string): Variable | undefined {
    this.extras.onLookup?.(name);
    if (this.reassigned?.has(name)) return this.reassigned.get(name);
    return this.extras.bound?.get(name) ?? this.variables.get(name);
  }

  /** Its own and those of the frames around it. */
  names(): string[] {
    const own = [...(this.extras.bound?.keys() ?? []), ...this.variables.keys()];
    return [...own, ...(this.parent?.names() ?? [])];
  }

  /** Makes way for a later assignment. Returns whether this frame, or one around it, keeps it. */
  assign(name: string, variable: Variable): boolean {
    const isParam = this.extras.params?.has(name) ?? false;
    if (isParam || this.extras.bound?.has(name) || this.variables.has(name)) {
      (this.reassigned ??= new Map()).set(name, isParam ? variable : undefined);
    }
    return isParam || (this.parent?.assign(name, variable) ?? false);
  }
}
