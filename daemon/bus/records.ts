// What the bus keeps in the store. A change to these shapes needs a new STORE_FORMAT.
import { digestOf } from "../../apis/digest.ts";

export type Verb = "up" | "down" | "run" | "deploy";

/**
 * Its id is its `commandKey`. It moves from the table of open commands to that of the spent in the
 * write that stores its last notice.
 */
export interface CommandRecord {
  /** The sender's. */
  id: string;
  user: string;
  command: Verb;
  namespace: string;
  name: string;
  /** Random. The ids of its notices start with it. */
  serial: string;
  /** The name of its Run, or the id of its operation or deploy. */
  work: string;
  /** Of all but its token. */
  digest: string;
  /** Of the whole message, by which a repeat is known even once its token is no longer good. */
  messageDigest: string;
  receivedAt: string;
  /** `begun`: its call may or may not have been made. `taken`: it was. `told`: a notice says so. */
  stage: "begun" | "taken" | "told";
  /** The number of its last notice of progress, and the digest of what that said. */
  progress?: { number: number; digest: string };
}

/** Each user has ids of their own. */
export function commandKey(user: string, id: string): string {
  return `${user}/${digestOf(id).slice(0, 32)}`;
}

/** A CloudEvent that the broker has yet to confirm. Its id is a number, padded so that it sorts. */
export interface NoticeRecord {
  id: string;
  type: string;
  commandId?: string;
  /** JSON. */
  text: string;
}

/** How far the Event log has been copied to the outbox. There is one. */
export interface LedgerRecord {
  /** Of the last Event, as in a Trigger's cursor. */
  revision: number;
  id: string;
  /** Those by which Events have been chosen so far. */
  globs: string[];
  /** For the next notice. */
  number: number;
  /** Events for which the outbox had no room, and of which no notice has told yet. */
  dropped: number;
}
