import { Scope, type Globals } from "../run/scope.ts";
import type { Data } from "../template/contract.ts";

/** Sees a TaskBook's files, and whatever names a function gives it. */
export class NarrowScope extends Scope {
  private readonly read: (name: string) => Data | undefined;
  private readonly listNames: () => Iterable<string>;

  constructor(
    globals: Pick<Globals, "files" | "reads" | "secrets">,
    read: (name: string) => Data | undefined,
    names: () => Iterable<string> = () => [],
  ) {
    super({ ...globals, builtins: new Map(), variables: new Map(), assigned: new Map() });
    this.read = read;
    this.listNames = names;
  }

  override names(): Iterable<string> {
    return this.listNames();
  }

  override lookup(name: string): Data | undefined {
    return this.read(name);
  }
}
