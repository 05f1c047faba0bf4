import { MiB } from "../../apis/limits.ts";
import type { ObjectRecord } from "./records.ts";
import type { Row } from "./table.ts";

const MAX_CHANGES = 20_000;
const MAX_CHARACTERS = 64 * MiB;

/** An object and its status at one moment. */
export interface Snapshot {
  object: Row<ObjectRecord>;
  status: Row<object> | undefined;
}

export interface ObjectEvent {
  revision: number;
  id: string;
  before: Snapshot | undefined;
  after: Snapshot | undefined;
}

/** The recent changes to objects, from which watches resume and lists are paged. */
export class History {
  private events: ObjectEvent[] = [];
  private characters = 0;
  /** Every change after this revision is here. */
  private start = 0;

  restart(revision: number): void {
    this.events = [];
    this.characters = 0;
    this.start = revision;
  }

  add(event: ObjectEvent): void {
    this.events.push(event);
    this.characters += weightOf(event);
  }

  /** Called before new changes are added, so that live watchers never miss even a huge set. */
  trim(): void {
    if (this.events.length <= MAX_CHANGES && this.characters <= MAX_CHARACTERS) return;
    let dropped = 0;
    for (const event of this.events) {
      const isOver =
        this.events.length - dropped > MAX_CHANGES / 2 || this.characters > MAX_CHARACTERS / 2;
      if (!isOver) break;
      this.characters -= weightOf(event);
      this.start = event.revision;
      dropped += 1;
    }
    this.events = this.events.slice(dropped);
  }

  /** The changes after a revision, oldest first; undefined if some have been forgotten. */
  after(revision: number): ObjectEvent[] | undefined {
    if (revision < this.start) return undefined;
    return this.events.slice(this.events.findLastIndex((event) => event.revision <= revision) + 1);
  }
}

function weightOf({ before, after }: ObjectEvent): number {
  return (before ?? after)?.object.value.body.spec.length ?? 0;
}
