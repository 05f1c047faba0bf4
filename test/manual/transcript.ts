// Compares what a command printed with what the manual shows.

const OMISSION = "...";
const RUN_NAME = /\b[a-z][a-z-]*-[0-9a-f]{6}\b/g;

/** Without what differs from one time to the next: names of runs, commits, times, and widths. */
function steady(lines: string[]) {
  return lines
    .map((line) =>
      line
        .replace(RUN_NAME, (name) => name.replace(/\w+$/, "RUN"))
        .replace(/\b[0-9a-f]{10}\b/g, "COMMIT")
        .replace(/\d{4}-\d\d-\d\dT[\d:]+Z/g, "TIME")
        .replace(/\s+/g, " ")
        .trim(),
    )
    .filter((line) => line !== "");
}

/** Nodes answer in any order, so that of the lines does not count. Only `...` allows for more. */
export function differences(shown: string[], printed: string) {
  const left = steady(printed.split("\n"));
  const wanted = steady(shown);
  const missing = wanted.filter((line) => {
    const index = left.indexOf(line);
    if (index >= 0) left.splice(index, 1);
    return index < 0 && line !== OMISSION;
  });
  const extra = wanted.includes(OMISSION) ? [] : left;
  return [...missing.map((it) => `not printed: ${it}`), ...extra.map((it) => `not shown: ${it}`)];
}

/** For the run that the manual names last, the name that it really got. */
export function realRunName(shown: string[], printed: string): [string, string] | undefined {
  const [own, real] = [shown.join("\n"), printed].map((text) => text.match(RUN_NAME)?.at(-1));
  return own && real ? [own, real] : undefined;
}
