/** Not a fault: thrown where a plan needs something that only the real run can find out. */
export class Unknowable extends Error {
  override readonly name = "Unknowable";
  /** The reason that later steps give, such as `depends on the package nginx`. */
  readonly doubt: string;

  constructor(message = "", doubt = message) {
    super(message);
    this.doubt = doubt;
  }
}

/** The states that a plan's earlier steps would have left, for one kind of resource. */
export class Overlay<State> {
  private readonly states = new Map<string, State | null | Unknowable>();

  get isEmpty(): boolean {
    return this.states.size === 0;
  }

  /** Returns undefined where the host itself has the answer. */
  get(id: string): State | null | undefined {
    const state = this.states.get(id);
    if (state instanceof Unknowable) throw state;
    return state;
  }

  set(id: string, state: State | null | Unknowable): void {
    this.states.set(id, state);
  }

  copy(): Overlay<State> {
    const copy = new Overlay<State>();
    for (const [id, state] of this.states) copy.set(id, state);
    return copy;
  }

  ids(): string[] {
    return [...this.states.keys()];
  }

  /** By id, without those that are in doubt. */
  known(): Map<string, State | null> {
    const known = new Map<string, State | null>();
    for (const [id, state] of this.states) if (!(state instanceof Unknowable)) known.set(id, state);
    return known;
  }
}
