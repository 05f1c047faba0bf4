// REPORT.md: all that the import could not carry over exactly.
import { counted } from "../../output/counted.ts";
import type { Finding, FindingKind, Report } from "../report.ts";

export const REPORT_FILE = "REPORT.md";

const SECTIONS: Record<FindingKind, [title: string, introduction: string]> = {
  gap: ["Gaps", "These were not converted. Each fails with its reason if a node reaches it."],
  difference: ["Differences", "These were converted, but check that the difference is harmless."],
  unquoted: [
    "Values that reach a shell unquoted",
    "As in Ansible, the shell takes these for code. Remove `| raw` from each that is only text.",
  ],
};

const ALWAYS = `## In every import

- Steps run as root, unless a task has \`become_user\`.
- Nodes do not wait for each other after each task, but only at \`once\`, \`barrier\` and a play's end.
- \`run_once\` goes to the first node by name whose \`when\` holds.
- A failed item ends its loop, unless the run can outlive the failure.
- Facts are read afresh after a change, and \`lookup('env')\` sees the node's environment.
- \`--var\` beats all variables but those of a step and what \`set\` and \`register\` give.
- The \`vars\` of a role's entry or import stay in that role and beat its own, as since Ansible 2.15, and those of a task beat an include's.
- A step that failed does not count as changed, and its \`msg\` is tend's.
- Handlers that a failed or stopped run leaves due are run by the next one. Those of roles run before the play's, and once for each set of parameters that they read.
- A block that runs at all runs its \`rescue\` and \`always\`, whatever \`--tags\` asks for.
- A TaskBook runs when it is applied and whenever its inputs change. It reports drift and does not repair it: remove \`drift: report\` for that.

The manual's page "Coming from Ansible" lists the small differences that depend on what a host holds.
`;

export function shareOf({ counts: { tasks, converted } }: Report): string {
  const percent = tasks === 0 ? 100 : Math.floor((converted * 1000) / tasks) / 10;
  return `${converted} of ${counted(tasks, "task")} converted (${percent}%)`;
}

export function placeOfFinding({ at }: Finding): string {
  return at ? `${at.file}:${at.line}: ` : "";
}

export function reportPage(source: string, report: Report): string {
  const sections = Object.entries(SECTIONS).flatMap(([kind, [title, introduction]]) => {
    const lines = report.all
      .filter((it) => it.kind === kind)
      .map((it) => `- ${placeOfFinding(it)}${it.message.replace(/\s+/g, " ")}`);
    return lines.length === 0 ? [] : [`## ${title}\n\n${introduction}\n\n${lines.join("\n")}\n`];
  });
  return [`# Import of ${source}\n\n${shareOf(report)}.\n`, ...sections, ALWAYS].join("\n");
}
