import { once } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished } from "vitest";
import type { NodeReport } from "../../apis/report.ts";
import type { Files } from "../engine/support/job.ts";
import { treeOf, workbench } from "../engine/support/workbench.ts";

export async function listen(server: Server, scheme = "http") {
  onTestFinished(() => server.close().closeAllConnections());
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `${scheme}://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** A workbench whose steps are given one by one, with `@/` for the host's folder. */
export function hostWith(start: Files = {}, files: Files = {}) {
  const bench = workbench(start);
  const specOf = (...steps: string[]) =>
    ["steps:", ...steps].join("\n- ").replaceAll("@/", `${bench.root}/`);
  const shown = (text = "") => text.replaceAll(`${bench.root}/`, "@/");
  const outline = ({ steps }: NodeReport) => steps.map(({ status, diff }) => ({ status, diff }));

  return {
    ...bench,
    specOf,
    tree: (name = "") => treeOf(bench.path(name)),

    /** The plan writes nothing and foretells the run, and a second run does nothing. Gives the diffs. */
    async converge(...steps: string[]) {
      const spec = specOf(...steps);
      const untouched = treeOf(bench.folder);
      const planned = await bench.plan(spec, { files });
      expect(treeOf(bench.folder)).toEqual(untouched);
      const applied = await bench.apply(spec, { files });
      expect(applied.problem).toBeUndefined();
      expect(outline(planned)).toEqual(outline(applied));
      expect(await bench.apply(spec, { files })).toMatchObject({ status: "succeeded", changed: 0 });
      return shown(applied.steps.map(({ diff }) => diff).join(""));
    },

    /** The run fails and leaves the host as it was. Gives the message. */
    async refusal(...steps: string[]) {
      const untouched = treeOf(bench.root);
      const { problem } = await bench.apply(specOf(...steps), { files });
      expect(problem?.code).toMatch(/^(?!Internal)/);
      expect(treeOf(bench.root)).toEqual(untouched);
      return shown(problem?.message);
    },
  };
}
