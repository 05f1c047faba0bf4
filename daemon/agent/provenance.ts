import { digestOf } from "../../apis/digest.ts";
import { selectsByTags, type Provenance, type Read } from "../../engine/job.ts";
import type { AssignedInputs } from "../runs/briefing.ts";
import { NamespaceInputs, type PinnedBook } from "../runs/pins.ts";
import { isSecretRead } from "../secrets/pinned.ts";

/** Only a run of the whole TaskBook, as it is stored, has one. */
export function provenanceOf(
  book: PinnedBook,
  assigned: AssignedInputs,
  node: string,
): Provenance | undefined {
  const { restoredAt = "", isUnbidden = false, isAside, vars, secretViews = [] } = assigned;
  if (isAside || vars !== undefined || selectsByTags(assigned)) return undefined;
  const secretsSeenBy = (reads: Read[]): unknown =>
    secretViews.map(({ name, values }) => [
      name,
      values.map(({ key, version }) => (reads.includes(`secret:${name}/${key}`) ? version : key)),
    ]);
  return {
    era: restoredAt,
    isUnbidden,
    fingerprint: (reads) => {
      const plain = new NamespaceInputs(assigned).fingerprint(book, node, reads);
      return digestOf(JSON.stringify([plain, reads.some(isSecretRead) && secretsSeenBy(reads)]));
    },
  };
}
