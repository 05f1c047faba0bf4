// Network interfaces, as the kernel shows them under /sys.
import { existsSync, readlinkSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { basename } from "node:path";
import { listIfThere, readIfThere } from "./reading.ts";
import { type Facts } from "./topic.ts";

const FOLDER = "/sys/class/net";
const PROMISCUOUS = 0x100;

/** By the kernel's number for a kind of hardware. */
const TYPES = new Map([
  ["1", "ether"],
  ["32", "infiniband"],
  ["512", "ppp"],
  ["772", "loopback"],
  ["65534", "tunnel"],
]);

/** Devices, and aliases such as `eth0:1`. */
export function interfaceNames(): string[] {
  const devices = listIfThere(FOLDER).filter((name) => existsSync(`${FOLDER}/${name}/type`));
  return [...new Set([...devices, ...Object.keys(networkInterfaces())])].sort();
}

export function interfaceFactNames(): string[] {
  return interfaceNames().map(factNameOf);
}

/** The interface that a fact's name stands for. `br-lan` is `br_lan`, and its own name too. */
export function interfaceBehind(fact: string): string | undefined {
  const names = interfaceNames();
  return names.includes(fact) ? fact : names.find((name) => factNameOf(name) === factNameOf(fact));
}

function factNameOf(name: string): string {
  return name.replace(/[-:]/g, "_");
}

/** What an interface has in common with the addresses on it. */
export function describeLink(device: string): Facts {
  const mac = read(device, "address");
  return {
    macaddress: mac === "" || mac === "00:00:00:00:00:00" ? undefined : mac,
    mtu: Number(read(device, "mtu")),
    type: typeOf(device),
  };
}

export function describeDevice(device: string): Facts {
  const speed = read(device, "speed");
  return {
    device,
    ...describeLink(device),
    active: read(device, "operstate") !== "down",
    module: linkedName(device, "device/driver/module"),
    pciid: linkedName(device, "device"),
    speed: speed === "" ? undefined : Number(speed),
    promisc: (Number(read(device, "flags")) & PROMISCUOUS) !== 0,
    perm_macaddress: read(device, "bonding_slave/perm_hwaddr") || undefined,
    ...(typeOf(device) === "bridge" && describeBridge(device)),
    ...(typeOf(device) === "bonding" && describeBond(device)),
  };
}

function typeOf(device: string): string {
  const kind = ["bridge", "bonding"].find((it) => existsSync(`${FOLDER}/${device}/${it}`));
  return kind ?? TYPES.get(read(device, "type")) ?? "unknown";
}

function describeBridge(device: string): Facts {
  return {
    interfaces: listIfThere(`${FOLDER}/${device}/brif`),
    id: read(device, "bridge/bridge_id"),
    stp: read(device, "bridge/stp_state") === "1",
  };
}

function describeBond(device: string): Facts {
  const wordsOf = (name: string): string[] => read(device, `bonding/${name}`).match(/\S+/g) ?? [];
  return {
    slaves: wordsOf("slaves"),
    mode: wordsOf("mode")[0],
    miimon: wordsOf("miimon")[0],
    lacp_rate: wordsOf("lacp_rate")[0],
    primary: wordsOf("primary")[0],
  };
}

function read(device: string, path: string): string {
  return readIfThere(`${FOLDER}/${device}/${path}`);
}

function linkedName(device: string, path: string): string | undefined {
  try {
    return basename(readlinkSync(`${FOLDER}/${device}/${path}`));
  } catch {
    return undefined;
  }
}
