import { hostname as kernelName } from "node:os";
import { flag, matching } from "../apis/schema/fields.ts";
import { defineResource, type Claims, type ResourceKind } from "../engine/module/index.ts";
import { claimFile, FILE_FACETS } from "./system/files.ts";
import { runTool } from "./system/tools.ts";

const LABEL = "[A-Za-z0-9](?:[A-Za-z0-9-]{0,61}[A-Za-z0-9])?";
/** The kernel holds 64 characters. */
const NAME = new RegExp(`^(?=.{1,64}$)${LABEL}(?:\\.${LABEL})*$`);

const HOSTNAME: ResourceKind<{ name: string }> = {
  name: "hostname",
  read: () => ({ name: kernelName() }),
  async write({ after }, host) {
    if (after) await runTool(["hostname", "--", after.name], host);
  },
  view: ({ before, after }) => ({
    lines: [`hostname: ${before?.name ?? ""} -> ${after?.name ?? ""}`],
  }),
  watched: () => ["/etc/hostname"],
};

export const hostname = defineResource({
  name: "hostname",
  summary: "The host's name, now and after a boot.",
  example: `
    - hostname: "{{ node.name }}"
    - line: { path: /etc/hosts, match: ^127\\.0\\.1\\.1\\s, line: "127.0.1.1 {{ node.name }}" }
  `,
  notes: [
    "It sets the kernel's name and `/etc/hostname`. `/etc/hosts` and the node's name in the " +
      "cluster are left alone.",
  ],
  kind: HOSTNAME,
  facets: FILE_FACETS,
  subject: ["name"],
  shorthand: "name",
  parameters: {
    name: matching(NAME, "a host name", 'Use at most 64 letters, digits, "-" and ".".').describe(
      "The name, short or with its domain.",
    ),
    inPlace: flag()
      .default(false)
      .describe("Writes into `/etc/hostname`, for a container in which that is a bind mount."),
  },

  claims({ name, inPlace }, host): Claims<{ name: string }> {
    const file = claimFile("/etc/hostname", `${name}\n`, host);
    const lasting = file.map((claim) => ({ ...claim, options: { inPlace } }));
    return [{ id: "kernel", part: "whole", wish: { name } }, ...lasting];
  },

  want: (wish: { name: string }) => wish,
});
