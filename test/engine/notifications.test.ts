// Whatever the shape of a TaskBook, and wherever its runs are cut short, no notification is lost.
import fc from "fast-check";
import { expect, test } from "vitest";
import type { NodeReport } from "../../apis/report.ts";
import { effort } from "../support/effort.ts";
import { workbench } from "./support/workbench.ts";

type Shape =
  | { kind: "write"; notify: "own" | "topic" | "nearest"; isTagged: boolean }
  | { kind: "flush" | "trap" }
  | { kind: "group" | "include"; steps: Shape[]; isLooped: boolean };

const { shapes } = fc.letrec<{ shape: Shape; shapes: Shape[] }>((tie) => ({
  shapes: fc.array(tie("shape"), { minLength: 1, maxLength: 4 }),
  shape: fc.oneof(
    { maxDepth: 3 },
    fc.record({
      kind: fc.constant("write" as const),
      notify: fc.constantFrom("own", "topic", "nearest"),
      isTagged: fc.boolean(),
    }),
    fc.record({ kind: fc.constantFrom("flush", "trap") }),
    fc.record({
      kind: fc.constantFrom("group", "include"),
      steps: tie("shapes"),
      isLooped: fc.boolean(),
    }),
  ),
}));

/** Each write is named after what it must be followed by. Each inclusion has a `site` of its own. */
function bookOf(top: Shape[]) {
  const files: Record<string, string> = {};
  let count = 0;
  const stepOf = (shape: Shape, isIncluded: boolean): object => {
    const id = ++count;
    if (shape.kind === "write") {
      const notify = shape.notify === "nearest" && !isIncluded ? "own" : shape.notify;
      const file = { path: `{{ root }}/${id}-{{ place }}`, content: "{{ version }}" };
      const name = notify === "nearest" ? "needs site {{ site }}" : `needs ${notify}`;
      return { name, file, notify, tags: shape.isTagged ? ["some"] : [] };
    }
    if (!("steps" in shape)) {
      return shape.kind === "flush"
        ? { flushHandlers: true }
        : { fail: "trap", when: `trap == ${id}` };
    }

    const loop = shape.isLooped ? ["a", "b"] : ["a"];
    const place = `{{ place }}.${id}{{ item }}`;
    const steps = shape.steps.map((inner) => stepOf(inner, isIncluded || shape.kind === "include"));
    if (shape.kind === "group") return { steps, loop, vars: { place } };
    const handlers = [{ name: "nearest", listen: "topic", log: "site {{ site }}" }];
    files[`${id}.yaml`] = JSON.stringify({
      steps: [{ log: "met {{ site }}" }, ...steps],
      handlers,
    });
    return {
      include: `${id}.yaml`,
      tags: id % 2 === 0 ? ["even"] : [],
      loop,
      vars: { place, site: "{{ place }}" },
    };
  };
  const steps = top.map((shape) => stepOf(shape, false));
  const handlers = [
    { name: "own", log: "own" },
    { listen: "topic", log: "topic" },
  ];
  return { spec: JSON.stringify({ vars: { place: "" }, steps, handlers }), files, count };
}

const earlierRuns = fc.array(
  fc.record({ trap: fc.nat(), version: fc.nat(1), tags: fc.constantFrom([], ["some"], ["even"]) }),
  { maxLength: 2 },
);

test("each change is followed by its handlers, and then nothing is owed", async () => {
  const property = fc.asyncProperty(shapes, earlierRuns, async (top, runs) => {
    const { spec, files, count } = bookOf(top);
    const { apply, plan } = workbench();
    const extras = (trap: number, version: number, tags: readonly string[] = []) => {
      const overrides = new Map(Object.entries({ trap: BigInt(trap), version: BigInt(version) }));
      return { files, tags, inputs: { overrides } };
    };

    const reports: NodeReport[] = [];
    for (const { trap, version, tags } of runs) {
      reports.push(await apply(spec, extras(1 + (trap % count), version, tags)));
    }
    const foreseen = await plan(spec, extras(0, 1));
    const last = await apply(spec, extras(0, 1));
    expect(last.status).toBe("succeeded");
    expect(foreseen).toEqual(last);

    const sites = last.steps.flatMap(({ log }) =>
      log?.startsWith("met") ? `site ${log.slice(4)}` : [],
    );
    const owed = new Set<string>();
    for (const { name, status, log } of [...reports, last].flatMap(({ steps }) => steps)) {
      const needs = name === "needs topic" ? ["topic", ...sites] : [name.replace("needs ", "")];
      if (status === "changed") for (const handler of needs) owed.add(handler.replace(/ \(.*/, ""));
      if (log !== undefined) owed.delete(log);
    }
    expect([...owed]).toEqual([]);

    const rest = await apply(spec, extras(0, 1));
    expect(
      rest.steps.filter(
        ({ status, log }) => status === "changed" || log?.match(/^(own|topic|site)/),
      ),
    ).toEqual([]);
  });
  await fc.assert(property, { seed: 20261225, numRuns: effort(40, 100) });
});
