import type { Remotes } from "./git/remotes.ts";
import type { EngineThread } from "./agent/engine-thread.ts";
import type { Home } from "./home/home.ts";
import type { KeyHolder } from "./identity/key-holder.ts";
import type { Log } from "./log.ts";
import type { Intake } from "./objects/intake.ts";
import type { Questions } from "./runs/questions.ts";
import type { SecretStore } from "./secrets/secret-store.ts";
import type { Writer } from "./state/writer.ts";

/** What a control peer has whether it leads or not, and lends to its controllers. */
export interface PeerParts {
  home: Home;
  log: Log;
  writer: Writer;
  intake: Intake;
  remotes: Remotes;
  /** For the expressions of Triggers, which must not wait behind a large apply. */
  sifter: EngineThread;
  questions: Questions;
  secrets: SecretStore;
  keys: KeyHolder;
}
