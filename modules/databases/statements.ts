// A change to a database server: worked out by asking it, shown as SQL, and never taken back.
import { Problem } from "../../apis/problem.ts";
import { matching } from "../../apis/schema/fields.ts";
import {
  failureOf,
  MISSING_PROGRAM,
  type Host,
  type ProcessRequest,
  type Proposal,
} from "../../engine/module/index.ts";
import { runAsUser } from "../accounts/acting.ts";
import { missingProgram } from "../system/tools.ts";

export const ON_DATABASES =
  "It changes only what differs, and a plan shows the statements. Data must outlive a mistake, " +
  "so tend does not own the result: nothing here is repaired, pruned or reverted.";

export const sqlName = matching(/^[^\0\n]+$/, "a name", "Use one line.");

/** `shown` stands for one that holds a password. */
export type Statement = string | { sql: string; shown: string };

export function proposalOf(
  statements: Statement[],
  execute: (sql: string) => Promise<unknown>,
): Proposal {
  const lines = statements.map((it) => (typeof it === "string" ? it : it.shown));
  const outcome = { lines, finding: { values: new Map() } };
  return {
    ...outcome,
    secrets: null,
    async carryOut() {
      await execute(statements.map((it) => `${typeof it === "string" ? it : it.sql};\n`).join(""));
      return outcome;
    },
    dispose: () => undefined,
  };
}

/** Gives what it prints. A server that a plan's earlier steps would set up counts as not found. */
export async function runClient(
  request: ProcessRequest,
  host: Host,
  unreachable: RegExp,
): Promise<string> {
  const [program = ""] = request.argv;
  const result = await runAsUser(undefined, request, host);
  if (result.rc === 0 && !result.isCut) return result.stdout;
  if (result.rc === MISSING_PROGRAM) throw missingProgram(program);
  if (result.rc === 0) {
    throw new Problem({
      code: "LimitExceeded",
      message: "the answer is too long",
      remedy: "Ask for fewer rows.",
    });
  }
  // MariaDB's client repeats a statement that fails, with any password in it.
  const stderr = result.stderr.replace(/^-{14}\n[^]*\n-{14}\n/m, "");
  const failure = failureOf(program, { ...result, stdout: "", stderr });
  throw new Problem(unreachable.test(result.stderr) ? { ...failure, code: "NotFound" } : failure);
}
