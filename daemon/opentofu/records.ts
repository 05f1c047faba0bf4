import type { StateSummary } from "../../apis/tofu-state.ts";

/** An OpenTofu state. Its id is `namespace/name`. */
export interface TofuStateRecord {
  saved?: SavedState;
  /** The secret name of the last lock, for as long as its holder may still save. */
  turn?: string;
  /** A turn without a holder has been unlocked by force. */
  holder?: { node: string; job: string; since: string };
}

export interface SavedState extends StateSummary {
  /** The blob of its sealed text. */
  blob: string;
  at: string;
  /** A Run, or the User who pushed it. */
  by: string;
}
