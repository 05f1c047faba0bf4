// What a resource is. Plan, diff, apply, drift, prune and revert all follow from these definitions.
import type { Host, Surroundings } from "./host.ts";
import type { Overlay } from "./overlay.ts";

/** A null state is a resource that does not exist. */
export interface Change<State = unknown> {
  id: string;
  before: State | null;
  after: State | null;
}

/** A change as a person reads it: lines about it, and the two contents to compare, if any. */
export interface ChangeView {
  lines: string[];
  contents?: { before: Buffer | null; after: Buffer | null };
}

/**
 * A kind of thing on a host, shared by all modules that manage parts of it. States are plain data
 * and Buffers, with one spelling for each meaning: they are compared, and kept in the journal.
 */
export interface ResourceKind<State = unknown, Options = unknown> {
  name: string;
  read(id: string, host: Host): State | null | Promise<State | null>;
  /**
   * Either makes the change durably, or throws with the resource as it was. Revert and prune call
   * it too, with the two sides swapped.
   */
  write(change: Change<State>, host: Host, options: Options | undefined): Promise<void>;
  /** Used instead of `read` and `write`, for all of a step's resources at once. */
  batch?: {
    read(ids: string[], host: Host): Promise<(State | null)[]>;
    /** It is given the options of the first claim. */
    write(changes: Change<State>[], host: Host, options: Options | undefined): Promise<void>;
  };
  /** Lets changes that follow each other share their waits for the disk. */
  ahead?: {
    begin(stateFolder: string): Preparation<State, Options>;
    /** Removes what had been prepared for a resource when a run was cut off. */
    clearAway(id: string, stateFolder: string): void;
  };
  view(change: Change<State>): ChangeView;
  /** Notes what a change that is only planned would do to other resources. */
  foresee?(change: Change<State>, overlay: Overlay<State>, host: Host): void;
  /** If the change may create what no overlay shows, says so: `depends on the package nginx`. */
  doubtOf?(change: Change<State>): string | undefined;
  /** Whether what it installs may bring directories and links of its own, anywhere. */
  bringsPaths?: boolean;
  /** Whether a change of such a kind may well have made this one needless, as with a directory. */
  mayBeBrought?(change: Change<State>): boolean;
  /** The resource of this kind that it is in, and is removed with. */
  parentOf?(id: string): string | undefined;
  /** The files whose change may mean that it has drifted. This only hastens the next reading. */
  watched?(id: string): string[];
  undo?: Undo<State, Options>;
  /**
   * Whether a change does nothing but stay on the disk. If so, a group that fails its `validate`
   * takes it back.
   */
  isInert?: boolean;
  /** Whether later steps' claims may be folded into this state, so that it is never written itself. */
  canFold?(state: State | null): boolean;
}

/** Writes a row of changes that are known beforehand, in order. Any of them may be left out. */
export interface Preparation<State = unknown, Options = unknown> {
  /** Changes nothing. Says whether a change can follow those that it has admitted. */
  admit(change: Change<State>, options: Options | undefined): boolean;
  /** Gives the ones that are to come. Nothing is done about them before the first write. */
  expect(changes: Change<State>[]): void;
  /** As the kind's `write`, but durable only after `finish`. */
  write(change: Change<State>, host: Host, options: Options | undefined): Promise<void>;
  /** Makes what was written durable, and drops what was prepared for the rest. */
  finish(): void;
}

/** How changes are taken back, where swapping the two sides is not enough. */
export interface Undo<State = unknown, Options = unknown> {
  /**
   * Says why a change that is about to be made could not be taken back, if it could not. `removed`
   * has the ids that its step removes first, in a way that can be.
   */
  obstacle?(change: Change<State>, removed?: ReadonlySet<string>): string | undefined;
  /**
   * Pure. `current` without the change, keeping all else that has become of it since. Undefined if
   * the two cannot be told apart. The default goes field by field.
   */
  merge?(change: Change<State>, current: State | null, part: string): State | null | undefined;
  /** Pure. Whether it has only run down, as a program ends. Nobody's work is lost by undoing that. */
  hasLapsed?(wanted: State | null, current: State | null): boolean;
  /** Says why a resource must stay as it is, such as a folder that others have put files in. */
  objection?(way: Change<State>, host: Host): string | undefined | Promise<string | undefined>;
  /** Writes `before` over `after`. The change may have been made only in part, or not at all. */
  restore?(change: Change<State>, host: Host, options: Options | undefined): Promise<void>;
}

export interface Resource {
  kind: ResourceKind;
  id: string;
}

/** One way of wanting something of a kind of resource. */
export interface Facet<State = unknown, Wish = unknown, Options = unknown> {
  kind: ResourceKind<State, Options>;
  /** Pure. It keeps all of the current state that the wish does not speak of. */
  want(wish: Wish, current: State | null, id: string): State | null;
}

/** What one step asks of one part of one resource. It is plain data, which repair replays. */
export interface Claim<Wish = unknown, Options = unknown> {
  id: string;
  /** Which part, such as `whole` or one line. With the id, it names the claim from run to run. */
  part: string;
  wish: Wish;
  /** How to write, which is no part of the state. */
  options?: Options;
  /** Which of the module's `facets` wants it, if not the module itself. */
  facet?: string;
  /** Made only when the host calls for it, as a missing parent is. It lasts as the next one does. */
  isImplied?: boolean;
  /** It would change again at every look, so only a run makes it, and no repair. */
  isOneOff?: boolean;
  /** Set by the engine, so that a repair writes as the step did. */
  surroundings?: Surroundings;
}
