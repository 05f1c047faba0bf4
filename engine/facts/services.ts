import { mapFromPlain } from "../../apis/values/plain.ts";
import { serviceManager } from "./platform.ts";
import type { Probe } from "./probe.ts";
import { rowsOf } from "./reading.ts";
import { slowTopic } from "./topic.ts";

interface Service {
  name: string;
  state: string;
  status?: string;
  source: string;
}

const SERVICE_UNITS = ["--type=service", "--all", "--full", "--plain", "--no-legend", "--no-pager"];

/** These say more than whether a unit is enabled, and take its place. */
const TROUBLES = ["not-found", "masked", "failed"];

export const services = slowTopic(
  ["services"],
  async (probe) => {
    const manager = serviceManager();
    if (manager !== "systemd" && manager !== "sysvinit") {
      const remedy = "Ask for the service in a command, and register the result.";
      throw probe.failure("this host runs neither systemd nor System V init scripts", remedy);
    }
    const lists = await Promise.all([
      listScripts(probe),
      manager === "systemd" ? listUnits(probe) : [],
    ]);
    return { services: new Map(lists.flat().map((it) => [it.name, mapFromPlain(it)])) };
  },
  { isUnlisted: true },
);

/** Debian's `service` asks each init script. Its exit status says nothing about the list. */
async function listScripts(probe: Probe): Promise<Service[]> {
  const { stdout } = await probe.run(["service", "--status-all"]);
  return Array.from(stdout.matchAll(/^ *\[ ([-+]) \] +(.+)$/gm), ([, sign, name = ""]) => ({
    name,
    state: sign === "+" ? "running" : "stopped",
    source: "sysv",
  }));
}

export async function listUnits(probe: Probe): Promise<Service[]> {
  const [units, files] = await Promise.all([
    probe.output(["systemctl", "list-units", ...SERVICE_UNITS]),
    probe.output(["systemctl", "list-unit-files", ...SERVICE_UNITS]),
  ]);
  const enablement = new Map(rowsOf(files).map(([name, status]) => [name, status]));
  const loaded = rowsOf(units).map(([name, load = "", active = "", detail]) => ({
    name,
    state: detail === "running" ? "running" : "stopped",
    status: [load, active].find((it) => TROUBLES.includes(it)) ?? enablement.get(name) ?? active,
    source: "systemd",
  }));

  const loadedNames = new Set(loaded.map(({ name }) => name));
  const others = [...enablement].filter(([name]) => !loadedNames.has(name));
  const states = await askStates(
    others.map(([name]) => name).filter((name) => !name.endsWith("@.service")),
    probe,
  );
  const unloaded = others.map(([name, status]) => {
    return { name, state: states.get(name) ?? "unknown", status, source: "systemd" };
  });
  return [...loaded, ...unloaded];
}

/** A unit file that is not among the loaded units may be an alias of one that is. */
async function askStates(names: string[], probe: Probe): Promise<Map<string, string | undefined>> {
  if (names.length === 0) return new Map();
  const show = ["systemctl", "show", "--property=ActiveState", "--value", "--"];
  const states = rowsOf(await probe.output([...show, ...names]));
  return new Map(names.map((name, index) => [name, states[index]?.[0]]));
}
