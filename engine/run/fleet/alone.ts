import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { digestOf } from "../../../apis/digest.ts";
import type { Owner, Plea, Reply, Share } from "../../../apis/pleas.ts";
import { writePrivateFile } from "../../../apis/private-file.ts";
import type { Coordinator } from "../../coordinator.ts";
import type { JobInputs } from "../../job.ts";
import { FORMAT, journalFolder, unknownFormat } from "../../journal/folder.ts";
import { bookIdOf } from "../../ownership/model.ts";
import { localStatePath, readLocalState, saveLocalState } from "../../states/local-states.ts";

/** For a host that is in no cluster. It waits for nobody, and keeps what is made once for good. */
export function alone({ run, taskBook, inputs }: JobInputs, stateFolder: string): Coordinator {
  const pathOf = ({ key, variable }: { key: string; variable?: Owner }): string => {
    const owner = variable
      ? variable.kind === "Variable"
        ? variable.namespace
        : ""
      : bookIdOf(taskBook);
    return join(journalFolder(stateFolder), "kept", `${digestOf(owner + key)}.json`);
  };
  const statePathOf = ({ name }: { name: string }): string =>
    localStatePath(stateFolder, taskBook.namespace, name);

  const reply = (plea: Plea): Reply => {
    if (plea.kind === "kept") return { answer: { result: readShare(pathOf(plea))?.result } };
    if (plea.kind === "once" && plea.scope === "cluster") {
      return { answer: { share: readShare(pathOf(plea)) } };
    }
    if (plea.kind === "share" && plea.scope === "cluster" && !plea.hasFailed) {
      const share: Share = { node: inputs.node, run, isKept: true, result: plea.result };
      writePrivateFile(pathOf(plea), JSON.stringify({ format: FORMAT, share }));
    }
    if (plea.kind === "readState" || plea.kind === "lockState") {
      return { answer: { content: readLocalState(statePathOf(plea)) } };
    }
    if (plea.kind === "saveState") saveLocalState(statePathOf(plea), plea);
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
