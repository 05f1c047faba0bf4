import { shortCommit } from "../../apis/git-names.ts";
import type { RepositoryStatus } from "../../apis/kinds/repository.ts";
import type { Reference } from "../../apis/object.ts";
import type { ProblemData } from "../../apis/problem.ts";
import { asArguments } from "./restraints.ts";

type Named = Pick<Reference, "namespace" | "name">;

/** Why a Repository is not ready, and what stays in force meanwhile. Nothing if it is. */
export function troubleOf(repository: Named, status: RepositoryStatus): ProblemData[] {
  const { conditions, problems = [], heldCommit = "", prunes = [], commit } = status;
  const [ready] = conditions;
  if (!ready || ready.status === "True") return [];
  if (ready.reason === "IncludeFailed") return problems;

  const name = `Repository "${repository.name}"`;
  const stays = commit === undefined ? "has applied nothing" : `stays at ${shortCommit(commit)}`;
  if (ready.reason === "Suspended" && ready.message.startsWith("the cluster")) {
    return [
      {
        code: "Paused",
        message: `${name} ${stays}: ${ready.message}`,
        remedy: 'Run "tend resume".',
      },
    ];
  }
  if (ready.reason === "Suspended") {
    return [
      {
        code: "Paused",
        message: `${name} is suspended, and ${stays}`,
        remedy: 'Remove "suspend".',
      },
    ];
  }
  if (ready.reason === "AwaitingApproval") {
    const command = `tend sync ${asArguments(repository)} --approve ${shortCommit(heldCommit)}`;
    const message = `${name} ${stays}, as ${ready.message}: ${prunes.join(", ")}`;
    return [{ code: "Refused", message, remedy: `If that is meant, run "${command}".` }];
  }
  const refused = heldCommit === "" ? "" : `refused ${shortCommit(heldCommit)}, and `;
  const remedy = "It tries again by itself, and has deleted nothing.";
  return [...problems, { code: "Refused", message: `${name} ${refused}${stays}`, remedy }];
}
