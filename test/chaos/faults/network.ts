import { runTool } from "../../../cli/dev/host/tools.ts";
import { addressOf, macOf } from "../../../cli/dev/isolated/addresses.ts";
import type { HostNode } from "../../../cli/dev/isolated/host-node.ts";
import type { Testbed } from "../testbed.ts";
import type { Fault } from "./fault.ts";

const NOBODY = macOf("0.0.0.0");

/** From everyone, the operator too. */
export const cut: Fault = ({ testbed, node }) => {
  const { network } = testbed.dev.isolation;
  network.cut(node);
  return { mend: () => network.heal(node) };
};

/** From the other nodes. The operator still reaches both sides. */
export const partition: Fault = ({ testbed, node, rest }) => ({
  mend: drop(
    testbed,
    rest.flatMap((other): Link[] => [
      [node, other],
      [other, node],
    ]),
  ),
});

/** What two nodes send to the victim is lost, and what it sends arrives. */
export const oneWay: Fault = ({ testbed, node, rest }) => {
  const others = rest.slice(0, 2);
  return {
    others,
    mend: drop(
      testbed,
      others.map((other) => [other, node]),
    ),
  };
};

type Link = [from: string, to: string];

/** Packets for a hardware address that nobody has vanish, and their sender is told nothing. */
function drop(testbed: Testbed, links: Link[]) {
  const point = (hardwareOf: (address: string) => string) => {
    for (const [from, to] of links) {
      setNeighbour(testbed.node(from), addressOf(to), hardwareOf(addressOf(to)));
    }
  };
  point(() => NOBODY);
  return () => point(macOf);
}

function setNeighbour({ host }: HostNode, address: string, hardware: string) {
  const entry = [address, "lladdr", hardware, "dev", "eth0", "nud", "permanent"];
  try {
    runTool(["nsenter", `--net=/proc/${host.pid}/ns/net`, "ip", "neighbour", "replace", ...entry]);
  } catch (error) {
    // A host that is off, or going off, forgets its neighbours anyway.
    if (host.hasBooted) throw error;
  }
}
