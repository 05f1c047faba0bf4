import { Problem, type ProblemData } from "../../apis/problem.ts";
import { handlerOutOfOrder } from "../compile/handlers.ts";
import type { IncludedFile, Settings } from "../compile/model.ts";
import type { CompiledTaskBook } from "../compile/taskbook.ts";
import type { PendingFile } from "../journal/pending.ts";
import { idOf, parseId, type Owed } from "./handler-ids.ts";
import { tryRendering } from "./label.ts";
import { OUTERMOST, type BoundHandler, type Place } from "./place.ts";
import { Scope, type Globals } from "./scope.ts";

const AS_HANDLER = { ...OUTERMOST, isInHandler: true };

/** Which handlers are owed, by this run or by an earlier one that did not get to them. */
export class Handlers {
  /** Where the TaskBook's own steps stand. */
  readonly outermost: Place;
  /** Whether an earlier run left any. */
  readonly wereOwed: boolean;
  private readonly book: CompiledTaskBook;
  private readonly globals: Globals;
  private readonly save: (ids: string[]) => void;
  private readonly own: BoundHandler[] = [];
  /** In the order in which their files were included. */
  private readonly included = new Map<string, BoundHandler>();
  /** In a plan, one that only steps of unknown outcome notify has the reason beside it. */
  private readonly pending: Map<string, string | undefined>;
  private readonly startedInFlush = new Set<string>();

  constructor(book: CompiledTaskBook, globals: Globals, file: PendingFile, isPlan: boolean) {
    this.book = book;
    this.globals = globals;
    this.save = isPlan ? () => undefined : (ids) => file.write(ids);
    this.outermost = { ...OUTERMOST, handlers: [this.own] };
    const place = { ...AS_HANDLER, handlers: [this.own] };
    this.own.push(...book.handlers.map((handler) => ({ id: handler.name, handler, place })));

    this.pending = new Map(file.read().map((id) => [id, undefined]));
    this.remove(this.owed().filter((id) => !this.isStillDefined(parseId(id))));
    this.wereOwed = this.pending.size > 0;
  }

  /** Adds the handlers of an included file. Returns the place of its steps, which can name them. */
  adopt({ path, handlers }: IncludedFile, place: Place): Place {
    if (handlers.length === 0) return place;
    const adopted: BoundHandler[] = [];
    const inside = { ...place, handlers: [adopted, ...place.handlers] };
    const { frame, includes, lineage } = place;
    const theirs = { ...AS_HANDLER, frame, includes, lineage, handlers: inside.handlers };
    for (const handler of handlers) {
      const id = idOf({ kind: "included", path, name: handler.name, lineage });
      const bound = { id, handler, place: theirs };
      adopted.push(bound);
      this.included.set(id, bound);
    }
    return inside;
  }

  /** The ids that a step's rendered `notify` stands for. */
  resolveAll(notify: unknown, scope: Scope, place: Place): string[] {
    return ((notify as Settings["notify"]) ?? []).flatMap((name) =>
      this.resolve(name, scope, place),
    );
  }

  owed(): string[] {
    return [...this.pending.keys()];
  }

  /** Returns those that were not pending already. */
  add(ids: readonly string[]): string[] {
    const added = ids.filter((id) => !this.pending.has(id));
    if (added.length > 0) this.save([...new Set([...this.owed(), ...added])]);
    for (const id of ids) this.pending.set(id, undefined);
    return added;
  }

  remove(ids: readonly string[]): void {
    const removed = ids.filter((id) => this.pending.delete(id));
    if (removed.length > 0) this.save(this.owed());
  }

  suspect(ids: readonly string[], doubt: string): void {
    for (const id of ids) if (!this.pending.has(id)) this.pending.set(id, doubt);
  }

  /** The first that is owed: those of included files come before the TaskBook's own. */
  next(): { bound: BoundHandler; doubt: string | undefined } | undefined {
    if (this.pending.size === 0) return undefined;
    this.redirect((owed) =>
      owed.kind === "topic" || owed.kind === "any" ? this.hearers(owed) : [],
    );
    const bound = this.all().find(({ id }) => this.pending.has(id));
    if (!bound) return undefined;
    if (this.startedInFlush.has(bound.id)) {
      throw new Problem({ ...handlerOutOfOrder(bound.handler.name), at: bound.handler.step.at });
    }
    this.startedInFlush.add(bound.id);
    return { bound, doubt: this.pending.get(bound.id) };
  }

  /** The other copies of a handler that are owed, and no more surely than it was. */
  othersOwed({ id, handler }: BoundHandler, doubt: string | undefined): BoundHandler[] {
    return [...this.included.values()]
      .filter((other) => other.handler === handler && other.id !== id && this.pending.has(other.id))
      .filter((other) => doubt === undefined || this.pending.get(other.id) !== undefined);
  }

  endFlush(): void {
    this.startedInFlush.clear();
  }

  /** After the last step: what is owed to an inclusion that has changed goes to all of its file. */
  redirectOrphans(): void {
    this.redirect((owed) => {
      if (owed.kind !== "included" || this.included.has(idOf(owed))) return [];
      return [...this.included.values()].filter(
        ({ handler, place }) => handler.name === owed.name && place.includes.at(-1) === owed.path,
      );
    });
  }

  /** After the last handler: forgets the notifications that nothing heard, and complains of one. */
  dropUnheard(): ProblemData | undefined {
    const unheard = this.owed().filter((id) => parseId(id).kind !== "included");
    const [first] = unheard
      .filter((id) => this.pending.get(id) === undefined)
      .map(parseId)
      .filter(({ kind }) => kind === "any");
    this.remove(unheard);
    if (!first || this.globals.doubt !== undefined) return undefined;
    return {
      code: "StepFailed",
      message: `"${first.name}" was notified, but no file with such a handler was included`,
      remedy: 'Include that file whenever the step runs, or move the handler to "handlers".',
    };
  }

  private resolve(name: string, scope: Scope, place: Place): string[] {
    const { handlerNames, includedFiles } = this.book.library;
    const isTopic = handlerNames.topics.mayHave(name);
    for (const nearby of place.handlers) {
      const bound =
        nearby.find(({ handler }) => handler.name === name) ??
        nearby.find((one) => this.nameOf(one) === name || this.nameOf(one, scope) === name);
      if (!bound) continue;
      if (this.startedInFlush.has(bound.id)) throw new Problem(handlerOutOfOrder(name));
      return isTopic ? [bound.id, idOf({ kind: "topic", name })] : [bound.id];
    }
    const mayBeIncluded = includedFiles.size > 0 && handlerNames.handlers.mayHave(name);
    if (isTopic || mayBeIncluded) return [idOf({ kind: "any", name })];
    throw new Problem(handlerNames.missing(name));
  }

  /** Passes what is owed on to the handlers that it means, where there are any. */
  private redirect(meant: (owed: Owed) => BoundHandler[]): void {
    const moves = [...this.pending].map(([id, doubt]) => ({ id, doubt, to: meant(parseId(id)) }));
    for (const { id, doubt, to } of moves.filter((move) => move.to.length > 0)) {
      const ids = to.map((bound) => bound.id);
      if (doubt === undefined) this.add(ids);
      else this.suspect(ids, doubt);
      this.remove([id]);
    }
  }

  private hearers({ kind, name }: Owed): BoundHandler[] {
    return this.all().filter((bound) => {
      const topics = bound.handler.listen.renderOne("listen", this.scopeOf(bound));
      const listens = Array.isArray(topics) && topics.includes(name);
      return listens || (kind === "any" && this.nameOf(bound) === name);
    });
  }

  private nameOf(bound: BoundHandler, scope = this.scopeOf(bound)): unknown {
    return tryRendering(bound.handler.step.settings, "name", scope);
  }

  private scopeOf({ place }: BoundHandler): Scope {
    return new Scope(this.globals, place.frame);
  }

  private all(): BoundHandler[] {
    return [...this.included.values(), ...this.own];
  }

  private isStillDefined(owed: Owed): boolean {
    const { handlerNames, includedFiles } = this.book.library;
    if (owed.kind === "topic" || owed.kind === "any") {
      return handlerNames.topics.mayHave(owed.name) || handlerNames.handlers.mayHave(owed.name);
    }
    const script = owed.kind === "own" ? this.book : includedFiles.get(owed.path);
    return script?.handlers.some(({ name }) => name === owed.name) ?? false;
  }
}
