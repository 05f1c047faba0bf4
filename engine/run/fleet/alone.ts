import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { digestOf } from "../../../apis/digest.ts";
import type { Plea, Reply, Share } from "../../../apis/pleas.ts";
import { writePrivateFile } from "../../../apis/private-file.ts";
import type { Coordinator } from "../../coordinator.ts";
import type { JobInputs } from "../../job.ts";
import { FORMAT, journalFolder, unknownFormat } from "../../journal/folder.ts";
import { bookIdOf } from "../../ownership/model.ts";

/** For a host that is in no cluster. It waits for nobody, and keeps what is made once for good. */
export function alone({ run, taskBook, inputs }: JobInputs, stateFolder: string): Coordinator {
  const pathOf = (key: string): string =>
    join(journalFolder(stateFolder), "kept", `${digestOf(bookIdOf(taskBook) + key)}.json`);

  const reply = (plea: Plea): Reply => {
    if (plea.kind === "once" && plea.scope === "cluster") {
      return { answer: { share: readShare(pathOf(plea.key)) } };
    }
    if (plea.kind === "share" && plea.scope === "cluster" && !plea.hasFailed) {
      const share: Share = { node: inputs.node, run, isKept: true, result: plea.result };
      writePrivateFile(pathOf(plea.key), JSON.stringify({ format: FORMAT, share }));
    }
    return { answer: {} };
  };
  return { ask: (plea) => Promise.resolve(plea).then(reply) };
}

function readShare(path: string): Share | undefined {
  if (!existsSync(path)) return undefined;
  const stored = JSON.parse(readFileSync(path, "utf8")) as { format: unknown; share: Share };
  if (stored.format !== FORMAT) throw unknownFormat(path, stored.format);
  return stored.share;
}
