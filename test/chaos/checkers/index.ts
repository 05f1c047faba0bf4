import { budget } from "./budget.ts";
import type { Checker } from "./checker.ts";
import { commands } from "./commands.ts";
import { convergence } from "./convergence.ts";
import { handlers } from "./handlers.ts";
import { instants } from "./instants.ts";
import { liveness } from "./liveness.ts";
import { secrets } from "./secrets.ts";
import { triggers } from "./triggers.ts";
import { watches } from "./watches.ts";
import { writes } from "./writes.ts";

export const CHECKERS: Record<string, Checker> = {
  "no acknowledged write lost": writes,
  "no watch gap": watches,
  "no command twice": commands,
  "no cron instant twice": instants,
  "each Event fires once": triggers,
  "no handler lost": handlers,
  "no budget exceeded": budget,
  "no secret in any output": secrets,
  "no live node declared dead": liveness,
  "all converged after healing": convergence,
};
