// What the readers of each format have in common.
import { Problem } from "../../apis/problem.ts";

/** A file on the host, or one that came with the TaskBook. */
export type Source = { name: string } & ({ path: string } | { content: Buffer });

export interface Entry {
  name: string;
  type: "file" | "directory" | "link" | "hard link" | "special file";
  mode: number;
  mtimeMs: number;
  size: number;
  /** What a link of either kind leads to. */
  target: string;
  /** Only a tar file says. */
  owners?: StoredOwners;
}

export interface StoredOwners {
  uid?: number;
  gid?: number;
  uname?: string;
  gname?: string;
}

/** Takes the content of one entry. */
export interface Sink {
  write(chunk: Buffer): void;
  end(): void;
}

export interface Visitor {
  visit(entry: Entry): Sink | undefined;
  /** Is told of all that has been decompressed, wanted or not, and may throw to end it. */
  pace(bytes: number): Promise<void>;
}

export function unreadable({ name }: Source, reason: string): Problem {
  return new Problem({
    code: "StepFailed",
    message: `cannot unpack ${name}: ${reason}`,
    remedy: "Check that it is a whole tar or zip file, and not a web page that stood in for one.",
  });
}
