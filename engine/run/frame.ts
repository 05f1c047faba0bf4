import type { Outlook } from "../../apis/manifests/places.ts";
import type { Step } from "../compile/model.ts";
import type { Variable, Variables } from "../compile/value.ts";

interface Extras {
  /** Stronger than the frame's variables: the result that its conditions test. */
  bound?: Variables;
  /** The params of an included file. What is assigned to one stays inside that file. */
  params?: ReadonlySet<string>;
  /** Whether its variables are those given to a role: worked out by the reader, and never replaced. */
  isRole?: boolean;
  /** Weaker than `--var` and all that is assigned. */
  locals?: Variables;
  /** From `vars/` of a role, and weaker than all locals. */
  roleVars?: Variables;
  /** Weaker than everything else. */
  defaults?: Variables;
  /** Where files are looked for from here on. */
  outlook?: Outlook;
  /** Hears of every name that is looked for here. */
  onLookup?(name: string): void;
}

/** The variables of one step, group or include, for one item of its loop. */
export class Frame {
  readonly parent: Frame | undefined;
  readonly outlook: Outlook | undefined;
  readonly extras: Extras;
  private readonly variables: Variables;
  /** What steps inside have assigned since: a param's new value, or nothing, to look further out. */
  private reassigned: Map<string, Variable | undefined> | undefined;

  constructor(parent: Frame | undefined, variables: Variables, extras: Extras = {}) {
    this.parent = parent;
    this.outlook = extras.outlook ?? parent?.outlook;
    this.variables = variables;
    this.extras = extras;
  }

  static of({ vars, locals }: Step, parent: Frame | undefined): Frame {
    return new Frame(parent, vars, { locals });
  }

  with(name: string, variable: Variable): Frame {
    const bound = new Map(this.extras.bound).set(name, variable);
    const frame = new Frame(this.parent, this.variables, { ...this.extras, bound });
    frame.reassigned =
      this.reassigned && new Map([...this.reassigned].filter(([it]) => it !== name));
    return frame;
  }

  /** The item goes around the step's variables, so that one of the same name can build on it. */
  withItem(names: Variables): Frame {
    return new Frame(new Frame(this.parent, names), this.variables, { locals: this.extras.locals });
  }

  get(name: string): Variable | undefined {
    this.extras.onLookup?.(name);
    if (this.reassigned?.has(name)) return this.reassigned.get(name);
    return this.extras.bound?.get(name) ?? this.variables.get(name);
  }

  /** Its own and those of the frames around it. */
  names(): string[] {
    const { bound, locals, roleVars, defaults } = this.extras;
    const own = [bound, this.variables, locals, roleVars, defaults].flatMap((it) => [
      ...(it?.keys() ?? []),
    ]);
    return [...own, ...(this.parent?.names() ?? [])];
  }

  /** Makes way for a later assignment. Returns whether this frame, or one around it, keeps it. */
  assign(name: string, variable: Variable): boolean {
    const isParam = this.extras.params?.has(name) ?? false;
    const givesWay =
      this.extras.bound?.has(name) || (this.variables.has(name) && !this.extras.isRole);
    if (isParam || givesWay) {
      (this.reassigned ??= new Map()).set(name, isParam ? variable : undefined);
    }
    return isParam || (this.parent?.assign(name, variable) ?? false);
  }
}
