import { Problem } from "../../apis/problem.ts";
import type { StepContext } from "../compile/parameters.ts";
import type { Step } from "../compile/step.ts";
import { handlerOutOfOrder, unknownHandler } from "../compile/taskbook.ts";
import type { PendingFile } from "../journal/pending.ts";
import { tryRendering } from "./label.ts";

/** Which handlers are owed, by this run or by an earlier one that did not get to them. */
export class Handlers {
  private readonly defined: ReadonlyMap<string, Step>;
  private readonly save: (names: string[]) => void;
  private readonly pending: Set<string>;
  /** In a plan, those notified only by steps whose outcome is unknown, with the reason. */
  private readonly doubts = new Map<string, string>();
  private readonly passed = new Set<string>();

  constructor(defined: ReadonlyMap<string, Step>, file: PendingFile, isPlan: boolean) {
    this.defined = defined;
    this.save = isPlan ? () => undefined : (names) => file.write(names);
    this.pending = new Set(file.read());
    this.remove([...this.pending].filter((name) => !defined.has(name)));
  }

  /** The name under which a handler is defined, which may be a template. */
  resolve(notified: string, context: StepContext): string {
    const isMeant = ([, { settings }]: [string, Step]): boolean =>
      tryRendering(settings, "name", context) === notified;
    const name = this.defined.has(notified) ? notified : [...this.defined].find(isMeant)?.[0];
    if (name === undefined) throw new Problem(unknownHandler(notified, this.defined.keys()));
    if (this.passed.has(name)) throw new Problem(handlerOutOfOrder(name));
    return name;
  }

  /** Returns those that were not pending already. */
  add(names: readonly string[]): string[] {
    const added = names.filter((name) => !this.pending.has(name));
    if (added.length > 0) this.save([...this.pending, ...added]);
    for (const name of added) this.pending.add(name);
    return added;
  }

  remove(names: readonly string[]): void {
    const removed = names.filter((name) => this.pending.delete(name));
    if (removed.length > 0) this.save([...this.pending]);
  }

  suspect(names: readonly string[], doubt: string): void {
    for (const name of names) this.doubts.set(name, doubt);
  }

  /** In order of definition, taking in those that earlier handlers notify. */
  *due(): Generator<{ name: string; handler: Step; doubt: string | undefined }> {
    for (const [name, handler] of this.defined) {
      this.passed.add(name);
      if (this.pending.has(name)) yield { name, handler, doubt: undefined };
      else if (this.doubts.has(name)) yield { name, handler, doubt: this.doubts.get(name) };
    }
  }
}
