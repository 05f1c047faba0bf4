// What the shortest command costs, beside the least that any Node client of a cluster can.
import { join } from "node:path";
import { Objects } from "../../apis/generated/tend/v1alpha/objects_pb.ts";
import { CONTROL_PEER_NAME } from "../../apis/identity.ts";
import { pathOf, serializer } from "../../apis/rpc/method.ts";
import { readConfig } from "../../client/config.ts";
import { TEND } from "../support/cli.ts";
import { withCluster } from "./cluster.ts";
import { median, printTable, runAlone, timed, WARM_UPS } from "./measure.ts";

const NODES = 3;
const ROUNDS = 21;

/** The arguments with which one-call.cjs lists the Nodes. */
function oneCall(config: string) {
  const { list } = Objects.method;
  const pki = join(config, "..", "config.pki");
  return [
    join(import.meta.dirname, "one-call.cjs"),
    readConfig(config).endpoints[0]!,
    CONTROL_PEER_NAME,
    pathOf(list),
    serializer(list.input)({ kind: "Node" }).toString("hex"),
    ...["ca.crt", "admin.key", "admin.crt"].map((name) => join(pki, name)),
  ];
}

export function measureStartUp() {
  return withCluster(NODES, async ({ config }) => {
    const contenders = [[TEND, "get", "nodes"], oneCall(config), ["--eval", ""]];
    const times = contenders.map(() => [] as number[]);
    for (let round = -WARM_UPS; round < ROUNDS; round++) {
      for (const [index, args] of contenders.entries()) {
        const seconds = await timed(() =>
          runAlone(process.execPath, args, { TEND_CONFIG: config }),
        );
        if (round >= 0) times[index]!.push(seconds * 1000);
      }
    }

    const [own, peer, bare] = times.map(median) as [number, number, number];
    const shown = (milliseconds: number) => `${milliseconds.toFixed(0)} ms`;
    printTable(
      ["`tend get nodes`", "grpc-js and one call", "Ratio", "Node alone"],
      [[shown(own), shown(peer), (own / peer).toFixed(2), shown(bare)]],
    );
  });
}
