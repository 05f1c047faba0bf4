import type { Reporter, TestModule } from "vitest/node";

/** Prints the totals on one line and, in CI, counts a skipped test as a failure. */
export default class StrictReporter implements Reporter {
  onTestRunEnd(modules: readonly TestModule[]) {
    const count = (state: "passed" | "failed" | "skipped") =>
      modules.flatMap((module) => [...module.children.allTests(state)]).length;
    console.log(
      `${count("passed")} passed, ${count("failed")} failed, ${count("skipped")} skipped`,
    );
    if (process.env.CI && count("skipped") > 0) process.exitCode = 1;
  }
}
