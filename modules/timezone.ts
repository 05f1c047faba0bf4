import { existsSync } from "node:fs";
import { dirname, relative, resolve } from "node:path";
import { Problem } from "../apis/problem.ts";
import { flag, matching } from "../apis/schema/fields.ts";
import {
  defineResource,
  type Claims,
  type Facet,
  type Host,
  type ResourceKind,
} from "../engine/module/index.ts";
import { asFile, wantFile } from "./paths/editing.ts";
import { PATH, readPlanned } from "./paths/kind.ts";
import { locate } from "./paths/locate.ts";
import { wrongType, type PathState } from "./paths/state.ts";
import { hasTool, runTool } from "./system/tools.ts";

const ZONES = "/usr/share/zoneinfo";

/** Older Debian keeps the name in a file too, and others must not gain one. */
const NAME_FILE: Facet<PathState, string> = {
  kind: PATH,
  want(name, current, id) {
    const file = asFile(current, id);
    return file && wantFile(Buffer.from(`${name}\n`), { initial: file }, file);
  },
};

const BY_TIMEDATED: ResourceKind<{ name: string }> = {
  name: "timezone",
  read(id, host) {
    const link = readPlanned(id, host);
    return link?.type === "link" ? { name: link.target.replace(/.*\/zoneinfo\//, "") } : null;
  },
  async write({ after }, host) {
    await runTool(["timedatectl", "set-timezone", "--", after?.name ?? "UTC"], host);
  },
  view: ({ before, after }) => ({
    lines: [`time zone: ${before?.name ?? "none"} -> ${after?.name ?? "UTC"}`],
  }),
  watched: (id) => [id],
};

export const timezone = defineResource({
  name: "timezone",
  summary: "The host's time zone.",
  example: `
    - timezone: Europe/Berlin
  `,
  notes: [
    "It links `/etc/localtime` as systemd does, and writes `/etc/timezone` where there is one. A program " +
      "that is running, such as cron, may keep the old zone until it is restarted.",
  ],
  kind: PATH,
  facets: { name: NAME_FILE, timedated: { kind: BY_TIMEDATED, want: (name) => ({ name }) } },
  subject: ["name"],
  shorthand: "name",
  parameters: {
    name: matching(
      /^[A-Za-z][\w+-]*(?:\/[\w+-]+)*$/,
      "a time zone",
      "Write it like Europe/Berlin.",
      {
        also: [],
      },
    ).describe("A zone in `/usr/share/zoneinfo`."),
    timedatectl: flag()
      .default(false)
      .describe("Leaves the files to `timedatectl`, on a host that has it and D-Bus."),
  },

  claims({ name, timedatectl }, host): Claims<string> {
    requireZone(name, host);
    const link = locate("/etc/localtime", host, { follow: false });
    if (timedatectl && hasTool("timedatectl") && existsSync("/run/dbus/system_bus_socket")) {
      return [{ id: link.id, part: "whole", wish: name, facet: "timedated" }];
    }
    const file = locate("/etc/timezone", host, { follow: true });
    return [
      { id: link.id, part: "whole", wish: `${ZONES}/${name}` },
      { id: file.id, part: "whole", wish: name, facet: "name" },
    ];
  },

  want(target: string, current, id): PathState {
    if (current?.type === "link" && resolve(dirname(id), current.target) === target) return current;
    if (current?.type === "directory") throw wrongType(id, current, "link");
    return { type: "link", target: relative(dirname(id), target), uid: 0 };
  },
});

function requireZone(name: string, host: Host): void {
  const { id } = locate(`${ZONES}/${name}`, host, { follow: true });
  const zone = readPlanned(id, host);
  if (zone?.type === "file" && zone.content?.toString("latin1", 0, 4) === "TZif") return;
  throw new Problem({
    code: "NotFound",
    message: `there is no time zone "${name}"`,
    remedy: 'Take a name from "timedatectl list-timezones", or install tzdata in an earlier step.',
  });
}
