import { dirname } from "node:path";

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
  /** Where ids are paths: what in each folder is an id, or leads to one. Made when first needed. */
  private tree: Map<string, Set<string>> | undefined;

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
    if (this.tree) graft(this.tree, id);
  }

  copy(): Overlay<State> {
    const copy = new Overlay<State>();
    for (const [id, state] of this.states) copy.set(id, state);
    return copy;
  }

  ids(): string[] {
    return [...this.states.keys()];
  }

  /** Those directly in a folder. */
  idsIn(folder: string): string[] {
    return this.branchesOf(folder).filter((path) => this.states.has(path));
  }

  /** Those in a folder, at any depth. */
  idsBeneath(folder: string): string[] {
    const deeper = this.branchesOf(folder).flatMap((path) => this.idsBeneath(path));
    return [...this.idsIn(folder), ...deeper];
  }

  /** By id, without those that are in doubt. */
  known(): Map<string, State | null> {
    const known = new Map<string, State | null>();
    for (const [id, state] of this.states) if (!(state instanceof Unknowable)) known.set(id, state);
    return known;
  }

  private branchesOf(folder: string): string[] {
    if (!this.tree) {
      this.tree = new Map();
      for (const id of this.states.keys()) graft(this.tree, id);
    }
    return [...(this.tree.get(folder) ?? [])];
  }
}

function graft(tree: Map<string, Set<string>>, path: string): void {
  const folder = dirname(path);
  if (folder === path) return;
  const siblings = tree.get(folder);
  tree.set(folder, (siblings ?? new Set<string>()).add(path));
  if (!siblings) graft(tree, folder);
}
