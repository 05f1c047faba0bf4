// Commits to a Repository, which is served to the control peers on their private network.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { SWITCH } from "../../../cli/dev/isolated/addresses.ts";
import { readIfAny } from "../../support/cluster.ts";
import { answerGit } from "../../support/git-http.ts";
import { Origin } from "../../support/git.ts";
import { manifest, object } from "../../support/manifests.ts";
import { visit } from "../host/diary.ts";
import { WORK_FOLDER } from "../host/preparing.ts";
import { NODES, type Testbed } from "../testbed.ts";
import { convergenceOf } from "./converging.ts";
import { attempt, insist, repeat, type Stage, type Workload } from "./workload.ts";

const REST_MS = 12_000;
const NAME = "pushed";
const FILE = `${WORK_FOLDER}/pushed`;

export async function pushes(stage: Stage): Promise<Workload> {
  const { testbed, history, api, closing } = stage;
  const folder = join(testbed.folder, "git");
  const origin = new Origin(join(folder, "site"));
  let pushed = 0;
  const push = async (count: number) => {
    const [enter, leave] = visit();
    const steps = [enter, { file: { path: FILE, content: "{{ pushed }}" } }, leave];
    origin.commit({
      "book.yaml": manifest("TaskBook", NAME, { target: { all: true }, steps }),
      "value.yaml": manifest("Variable", NAME, { values: { pushed: count } }),
    });
    pushed = count;
  };

  origin.commit({ "value.yaml": manifest("Variable", NAME) });
  const server = createServer((request, response) => void answerGit(folder, request, response));
  server.listen(await listenOnSwitch(testbed));
  closing.addEventListener("abort", () => server.close().closeAllConnections());
  const repository = object("Repository", "site", { url: `http://${SWITCH}/site`, every: "3s" });
  await insist(() => api.apply({ objects: [repository] }));

  return {
    drive: (signal) =>
      repeat(REST_MS, signal, (count) => attempt(history, "push", count, () => push(count))),
    states: async () => [
      await convergenceOf(stage, NAME),
      ...NODES.map((node) => ({
        subject: `the file from git on ${node}`,
        wanted: `${pushed}`,
        found: readIfAny(testbed.pathIn(node, FILE)) ?? "none",
      })),
    ],
  };
}

/** A socket stays in the network in which it was made, whichever process it is handed to. */
async function listenOnSwitch({ dev }: Testbed) {
  const script = `const server = require("node:net").createServer();
    server.listen(80, "${SWITCH}", () => process.send("", server, () => process.exit()));`;
  const args = [`--net=${dev.isolation.network.namespace}`, process.execPath, "-e", script];
  const maker = spawn("nsenter", args, { stdio: ["ignore", "ignore", "inherit", "ipc"] });
  const [, listener] = await once(maker, "message", { signal: AbortSignal.timeout(60_000) });
  return listener;
}
