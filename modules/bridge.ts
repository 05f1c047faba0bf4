import { oneOrMany } from "../apis/schema/fields.ts";
import { defineResource, presence, type Claims } from "../engine/module/index.ts";
import type { ResourceKind } from "../engine/module/index.ts";
import { deviceKind, type Device } from "./links/device.ts";
import { deviceName, mtu, NOT_AT_BOOT, ownAddresses } from "./links/fields.ts";
import { inOrder, macFor, readLink, runBatch } from "./links/ip.ts";

type Wish = Device | null;

const BRIDGE = deviceKind<object, unknown, unknown>({
  name: "bridge",
  listedAs: ["bridge"],
  read: () => ({}),
  create(name, { addresses: [first] }, host) {
    const mac = first === undefined ? "" : ` address ${macFor(first)}`;
    return runBatch(["ip"], [`link add name ${name}${mac} type bridge`], host);
  },
  describe: () => [],
});

/** The bridge that a device is a port of. Its id is the device's name. */
const PORT: ResourceKind<{ bridge: string }> = {
  name: "bridgePort",
  async read(id, host) {
    const bridge = (await readLink(id, host))?.master;
    return bridge === undefined ? null : { bridge };
  },
  write: ({ id, after }, host) =>
    runBatch(
      ["ip"],
      [`link set dev ${id} ${after ? `master ${after.bridge} up` : "nomaster"}`],
      host,
    ),
  view: ({ id, before, after }) => ({
    lines: [`${id} is a port of: ${before?.bridge ?? "none"} -> ${after?.bridge ?? "none"}`],
  }),
};

export const bridge = defineResource({
  name: "bridge",
  summary: "A software switch, which is up and has exactly these addresses.",
  example: `
    - bridge: { name: lab, addresses: 10.9.0.1/24, ports: [eth1] }
  `,
  notes: [NOT_AT_BOOT, "Ports that it does not list, such as those of containers, are left alone."],
  givesWay: true,
  kind: BRIDGE,
  facets: { port: { kind: PORT, want: (wish: unknown) => wish } },
  subject: ["name"],
  parameters: {
    name: deviceName().describe("The device's name."),
    state: presence(),
    addresses: ownAddresses(),
    mtu: mtu(1500),
    ports: oneOrMany(deviceName()).default([]).describe("Devices to plug into it."),
  },
  reach: ({ name }) => (name === undefined ? [] : [{ kind: BRIDGE, id: name }]),

  claims(spec): Claims<Wish> {
    const { name: id } = spec;
    if (spec.state === "absent") return [{ id, part: "whole", wish: null }];
    const wish = { addresses: inOrder(spec.addresses), mtu: spec.mtu, isUp: true };
    return [
      { id, part: "whole", wish },
      ...spec.ports.map((port) => ({
        facet: "port",
        id: port,
        part: "whole",
        wish: { bridge: id },
      })),
    ];
  },

  want: (wish: Wish) => wish,
});
