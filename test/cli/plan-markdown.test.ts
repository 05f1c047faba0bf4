import { expect, test } from "vitest";
import { noSteps, type RunReport } from "../../apis/report.ts";
import { formatMarkdownPlan } from "../../cli/output/plan-markdown.ts";

const PLAN = {
  repository: "infra",
  ref: "x",
  commit: "0".repeat(40),
  changes: [],
  warnings: [],
  runs: [],
};

function run(
  taskBook: string,
  text: string,
  status: "succeeded" | "failed" = "succeeded",
): RunReport {
  const steps = [{ name: text.slice(0, 50), status: "changed" as const, diff: text }];
  const nodes = { n1: { status, ...noSteps(), changed: 1, steps } };
  return { name: "plan", namespace: "default", taskBook, status, nodes };
}

/** What is left outside fenced code, by CommonMark's rule that a fence ends at one at least as long. */
function prose(markdown: string) {
  let open = 0;
  return markdown
    .split(/\r\n?|\n/)
    .filter((line) => {
      const fence = (open ? /^ {0,3}(`+)\s*$/ : /^(`{3,})/).exec(line)?.[1]?.length ?? 0;
      const isProse = open === 0 && fence === 0;
      open = open === 0 ? fence : fence >= open ? 0 : open;
      return isProse;
    })
    .join("\n");
}

test.for(["```", "  ````  ", "\r```\r", "`".repeat(500), "\u001b[0m```"])(
  "%j does not end a block",
  (fence) => {
    const text = `a\n${fence}\n@all <img>\n`;
    const change = {
      kind: "Variable",
      namespace: "default",
      name: "a",
      action: "configured" as const,
      diff: text,
    };
    const markdown = formatMarkdownPlan({
      ...PLAN,
      changes: [change],
      warnings: [text],
      runs: [run("web", text)],
    });
    expect(markdown).toContain("@all <img>");
    expect(prose(markdown)).not.toContain("@all");
    expect(prose(markdown)).toContain("#### TaskBook `web`");
  },
);

test("a large plan fits a comment, keeps its failures, and says that it was cut", () => {
  const runs = Array.from({ length: 9 }, (_, index) =>
    run(`b${index}`, "+line\n".repeat(9000), index === 8 ? "failed" : "succeeded"),
  );
  const markdown = formatMarkdownPlan({ ...PLAN, runs });
  expect(markdown.length).toBeLessThan(65_536);
  expect(prose(markdown)).toMatch(/failed for 1 TaskBook[^]*`b8`[^]*7 more sections did not fit/);
});
