import type { TestHost } from "./host.ts";

/** A TaskBook's spec with these steps, each one line of YAML. */
export function steps(...all: string[]) {
  return `steps: [${all.map((step) => `\n  {${step}}`).join(",")}]`;
}

/** Applies each step whatever became of the last, in one run, and gives what each failed with. */
export async function failuresOf(host: TestHost, ...all: string[]) {
  const report = await host.apply(steps(...all.map((step) => `${step}, ignoreErrors: true`)));
  return report.steps.map(({ problem }) => problem?.message);
}
