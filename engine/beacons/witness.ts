// Lets file watches know which changes are tend's own repairs.
import type { Host, Witness } from "../module/host.ts";
import type { Mend } from "./findings.ts";
import { signatureOf } from "./survey.ts";

/** Whoever keeps the watches. */
export interface Watchers {
  /** Answers with those of the paths that are watched. */
  willMend(paths: string[]): Promise<string[]>;
  hasMended(mends: Mend[]): void;
}

export function witnessFor(watchers: Watchers): Witness {
  return async (paths, host, write) => {
    const watched = paths.length > 0 ? await watchers.willMend(paths) : [];
    if (watched.length === 0) return write();
    const before = await signaturesOf(watched, host);
    try {
      await write();
    } finally {
      const after = await signaturesOf(watched, host);
      watchers.hasMended(
        watched.map((path, at) => ({ path, before: before[at], after: after[at] })),
      );
    }
  };
}

/** A watch that is told wrongly raises an Event too many, which is better than a failed repair. */
async function signaturesOf(paths: string[], host: Host): Promise<(string | undefined)[]> {
  const signatures = [];
  for (const path of paths) signatures.push(await signatureOf(path, host).catch(() => undefined));
  return signatures;
}
