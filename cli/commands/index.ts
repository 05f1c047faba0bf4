import type { Command } from "commander";

type Loader = () => Promise<{ register: (program: Command) => void }>;

/** In the order of `tend --help`. */
export const COMMANDS = new Map<string, Loader>([
  ["apply", () => import("./apply.ts")],
  ["plan", () => import("./plan.ts")],
  ["sync", () => import("./sync.ts")],
  ["check", () => import("./check.ts")],
  ["render", () => import("./render.ts")],
  ["run", () => import("./run.ts")],
  ["exec", () => import("./exec.ts")],
  ["wait", () => import("./wait.ts")],
  ["logs", () => import("./logs.ts")],
  ["cancel", () => import("./cancel.ts")],
  ["retry", () => import("./retry.ts")],
  ["revert", () => import("./revert.ts")],
  ["pause", () => import("./pause.ts")],
  ["resume", () => import("./resume.ts")],
  ["release", () => import("./release.ts")],
  ["drift", () => import("./drift.ts")],
  ["events", () => import("./events.ts")],
  ["emit", () => import("./emit.ts")],
  ["get", () => import("./get.ts")],
  ["describe", () => import("./describe.ts")],
  ["explain", () => import("./explain.ts")],
  ["delete", () => import("./delete.ts")],
  ["label", () => import("./label.ts")],
  ["secret", () => import("./secret.ts")],
  ["status", () => import("./status.ts")],
  ["docs", () => import("./docs.ts")],
  ["schema", () => import("./schema.ts")],
  ["init", () => import("./init.ts")],
  ["invite", () => import("./invite.ts")],
  ["join", () => import("./join.ts")],
  ["daemon", () => import("./daemon.ts")],
  ["dev", () => import("./dev.ts")],
]);
