import { Sandboxes } from "../../daemon/agent/functions/sandboxes.ts";
import { Dossier } from "../../daemon/agent/services/dossier.ts";
import type { Home } from "../../daemon/home/home.ts";
import { endTree } from "../../engine/process/tree.ts";
import { isRunning, markOf, type ProcessMark } from "../../modules/programs/mark.ts";
import { argumentsOf, holdsWithin, readOrEmpty, statOf } from "./processes.ts";

const LAST_LINE_MS = 2000;

/** Instances outlive their daemon, but must not outlive a dev cluster. */
export async function endInstancesOf(home: Home): Promise<void> {
  const programs: { pidFile: string; noted?: ProcessMark }[] = [
    ...Dossier.allIn(Dossier.folderIn(home)).map(({ kept, pidFile }) => ({
      pidFile,
      noted: kept.process,
    })),
    ...Sandboxes.pidFilesIn(Sandboxes.folderIn(home)).map((pidFile) => ({ pidFile })),
  ];
  await Promise.all(
    programs.map(async ({ noted, pidFile }) => {
      // The daemon may have been stopped between starting a program and noting that.
      const started = markOf(Number(readOrEmpty(pidFile)));
      const mark = noted && isRunning(noted) ? noted : started;
      const supervisor = mark && markOf(statOf(mark.pid).parent);
      if (!supervisor || !isIn(home, supervisor.pid)) return;
      await endTree(mark.pid);
      await holdsWithin(LAST_LINE_MS, () => !isRunning(supervisor));
    }),
  );
}

function isIn({ folder }: Home, pid: number): boolean {
  return argumentsOf(pid).some((argument) => argument.startsWith(`${folder}/`));
}
