// The Events that a node has yet to deliver, each in a file of its own.
import { randomUUID } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { writePrivateFileLater } from "../../apis/private-file.ts";
import { messageOf } from "../../apis/problem.ts";
import { unknownFormat } from "../../engine/journal/folder.ts";
import type { Log } from "../log.ts";
import { parseRecord } from "../state/records.ts";

const FORMAT = 1;
/** The last that was delivered is kept under this name, since the numbers go on from it. */
const DELIVERED = "delivered.json";

export interface Letter {
  /** The cluster takes a sender's numbers only in rising order, and so each letter once. */
  sender: string;
  number: number;
  /** One of these two, as `namespace/name`. */
  taskBook?: string;
  beacon?: string;
  /** Or else this. */
  network?: string;
  type: string;
  summary: string;
  data: Record<string, unknown>;
  /** Whether it says again what an earlier one did. */
  isRepeat?: boolean;
}

/** With a disk that is full, it goes on in memory. */
export class Outbox {
  /** In order. */
  readonly letters: Letter[] = [];
  private readonly folder: string;
  private readonly log: Log;
  private last: Pick<Letter, "sender" | "number"> = { sender: randomUUID(), number: 0 };

  constructor(folder: string, log: Log) {
    this.folder = folder;
    this.log = log;
    const names = existsSync(folder) ? readdirSync(folder) : [];
    for (const name of names.filter((it) => it.endsWith(".json"))) {
      const letter = this.read(join(folder, name));
      if (letter && letter.number > this.last.number) this.last = letter;
      if (letter && name !== DELIVERED) this.letters.push(letter);
    }
    this.letters.sort((a, b) => a.number - b.number);
  }

  /** Numbers keep up with the clock, so that a disk restored from a backup uses none again. */
  nextStamp(): Pick<Letter, "sender" | "number"> {
    return { sender: this.last.sender, number: Math.max(this.last.number + 1, Date.now()) };
  }

  hasHad({ number }: Letter): boolean {
    return number <= this.last.number;
  }

  async add(letter: Letter): Promise<void> {
    this.last = letter;
    const text = JSON.stringify({ format: FORMAT, letter });
    await this.tolerate(writePrivateFileLater(this.pathOf(letter), text));
    this.letters.push(letter);
  }

  async remove(letter: Letter, { isDelivered }: { isDelivered: boolean }): Promise<void> {
    if (!this.letters.includes(letter)) return;
    this.letters.splice(this.letters.indexOf(letter), 1);
    const path = this.pathOf(letter);
    await this.tolerate(isDelivered ? rename(path, join(this.folder, DELIVERED)) : rm(path));
  }

  private read(path: string): Letter | undefined {
    let stored: { format: unknown; letter: Letter };
    try {
      stored = parseRecord(readFileSync(path));
    } catch (error) {
      this.log.warn({ path, reason: messageOf(error) }, "cannot read an Event that was kept");
      return undefined;
    }
    if (stored.format !== FORMAT) throw unknownFormat(path, stored.format);
    return stored.letter;
  }

  private async tolerate(work: Promise<void>): Promise<void> {
    await work.catch((error: unknown) => {
      this.log.warn({ reason: messageOf(error) }, "cannot keep Events on the disk");
    });
  }

  private pathOf({ number }: Letter): string {
    return join(this.folder, `${number}.json`);
  }
}
