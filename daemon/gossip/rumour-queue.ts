import type { Rumour } from "./member.ts";
import { rumourBytes } from "./wire.ts";

/** News that is still to be passed on: at most one rumour for each member. */
export class RumourQueue {
  private readonly entries = new Map<string, { rumour: Rumour; bytes: number; sent: number }>();

  get isEmpty(): boolean {
    return this.entries.size === 0;
  }

  add(rumour: Rumour): void {
    this.entries.set(rumour.name, { rumour, bytes: rumourBytes(rumour), sent: 0 });
  }

  delete(name: string): void {
    this.entries.delete(name);
  }

  clear(): void {
    this.entries.clear();
  }

  /** The least told rumours that fit. Each is dropped once it has been told `limit` times. */
  take(roomBytes: number, limit: number): Rumour[] {
    const taken: Rumour[] = [];
    let room = roomBytes;
    for (const entry of [...this.entries.values()].sort((a, b) => a.sent - b.sent)) {
      if (entry.bytes > room) continue;
      room -= entry.bytes;
      taken.push(entry.rumour);
      if (++entry.sent >= limit) this.delete(entry.rumour.name);
    }
    return taken;
  }
}
