// What passes between a node and the one that it delegates a step to. All of it is JSON.
import type { ProblemData } from "../../apis/problem.ts";
import type { Outcome } from "../run/outcome.ts";
import type { Copy } from "./copies.ts";

/** Names a step of the pinned TaskBook. Nothing in it is ever rendered or run. */
export interface Commission {
  /** Its place among the TaskBook's delegated steps. */
  step: number;
  /** Its module and subject as written, which shows that both nodes count alike. */
  mark: string;
  label: string;
  variables: [name: string, copy: Copy][];
  /** Those with `env` or `runAs` that it is under: each one's place among all such, and what it reads. */
  surrounders?: { step: number; variables: Commission["variables"] }[];
  /** The secrets that are in those values. */
  secrets: string[];
  /** Those of them that come from Secrets. */
  declared?: string[];
  /** Where its files are looked for: the roles that it is in decide that. */
  roots?: readonly string[];
  isDryRun?: boolean;
  isSecret: boolean;
  isVerifying: boolean;
  /** False until the asking node is disrupted. */
  mayChange: boolean;
  timeoutMs: number;
}

export type Verdict =
  /** Nothing was done, because the step would change something and was not to. */
  | { kind: "wouldChange" }
  | {
      kind: "outcome";
      outcome: Omit<Outcome, "values" | "report">;
      values?: Copy;
      isLogged: boolean;
    }
  /** The step broke off, so its conditions have no result to judge. */
  | { kind: "problem"; problem: ProblemData; hasWritten: boolean }
  | { kind: "unknowable"; message: string; doubt: string };
