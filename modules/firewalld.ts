import { Problem } from "../apis/problem.ts";
import { flag, matching } from "../apis/schema/fields.ts";
import { defineResource, presence, Unknowable } from "../engine/module/index.ts";
import type { Host, ResourceKind } from "../engine/module/index.ts";
import { failureOfTool, runTool, tryTool } from "./system/tools.ts";

/** What its tools exit with to answer "no", and when the daemon is not running. */
const [NO, NOT_RUNNING] = [1, 252];
const OPTIONS = {
  service: "service",
  port: "port",
  source: "source",
  interface: "interface",
  richRule: "rich-rule",
};

type Entry = [time: "now" | "permanent", zone: string, option: string];

/** Its id is the JSON text of an `Entry`. */
const ENTRY: ResourceKind<true> = {
  name: "firewalld",
  async read(id, host) {
    const result = await tryTool(await commandOn(id, "query", host), host);
    if (result.rc === 0 || result.rc === NO) return result.rc === 0 || null;
    if (host.forecast.hasChanges)
      throw new Unknowable("firewalld cannot tell until earlier changes are made");
    throw new Problem(failureOfTool("firewall-cmd", result));
  },
  async write({ id, after }, host) {
    await runTool(await commandOn(id, after ? "add" : "remove", host), host);
  },
  view({ id, after }) {
    const [time, zone, option] = JSON.parse(id) as Entry;
    return {
      lines: [`${after ? "add" : "remove"} ${option} in ${zone || "the default zone"} (${time})`],
    };
  },
};

const oneLine = matching(/^[^\0\n]+$/, "one line", "Leave out the line break.").optional();

export const firewalld = defineResource({
  name: "firewalld",
  summary: "What one zone of firewalld lets through, or applies to.",
  example: `
    - firewalld: { service: https }
    - firewalld: { zone: internal, port: 5432/tcp }
  `,
  notes: ["While firewalld is stopped, only its permanent settings are kept."],
  givesWay: true,
  kind: ENTRY,
  subject: Object.keys(OPTIONS),
  parameters: {
    service: oneLine.describe("A service that firewalld knows."),
    port: oneLine.describe("A port or a range, with its protocol."),
    source: oneLine.describe("A network that belongs to the zone."),
    interface: oneLine.describe("An interface that belongs to it."),
    richRule: oneLine.describe("A rule in firewalld's rich language."),
    masquerade: flag().optional().describe("Means its masquerading."),
    zone: oneLine.describe("The zone, if not the default one."),
    state: presence(),
    permanent: flag().default(true).describe("Whether that holds after a reload or a boot."),
    live: flag().default(true).describe("If false, the running firewall is left alone."),
  },
  needs: [{ anyOf: [...Object.keys(OPTIONS), "masquerade"] }],

  async claims(spec, host) {
    const options = Object.entries(OPTIONS).flatMap(([parameter, option]) => {
      const value = spec[parameter as keyof typeof OPTIONS];
      return value === undefined ? [] : `${option}=${value}`;
    });
    if (spec.masquerade) options.push("masquerade");
    const isLive = spec.live && (!spec.permanent || (await isRunning(host)));
    const times = [...(spec.permanent ? ["permanent"] : []), ...(isLive ? ["now"] : [])];
    const wish = spec.state === "present" || null;
    return times.flatMap((time) =>
      options.map((option) => ({
        id: JSON.stringify([time, spec.zone ?? "", option]),
        part: "whole",
        wish,
      })),
    );
  },

  want: (wish: true | null) => wish,
});

async function isRunning(host: Host): Promise<boolean> {
  return (await tryTool(["firewall-cmd", "--state"], host)).rc !== NOT_RUNNING;
}

async function commandOn(id: string, verb: string, host: Host): Promise<string[]> {
  const [time, zone, option] = JSON.parse(id) as Entry;
  const words = [...(zone ? [`--zone=${zone}`] : []), `--${verb}-${option}`];
  if (time === "now") return ["firewall-cmd", ...words];
  if (await isRunning(host)) return ["firewall-cmd", "--permanent", ...words];
  // To this tool, the plain option means an older one, which knows no zones.
  return [
    "firewall-offline-cmd",
    ...words.map((it) => it.replace(/^--remove-service/, "$&-from-zone")),
  ];
}
