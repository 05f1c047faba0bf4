import { Problem } from "../apis/problem.ts";
import { because, flag, matching } from "../apis/schema/fields.ts";
import {
  absolutePath,
  defineResource,
  presence,
  printable,
  type Claims,
} from "../engine/module/index.ts";
import { keyOfPath, normalValue, PARAMETER, pathOfKey } from "./kernel/parameter.ts";
import type { ParameterState } from "./kernel/parameter.ts";
import { claimEntry, entryFacet, FILE_FACETS } from "./system/files.ts";

interface Wish {
  value: string;
  isOptional: boolean;
}

const KEY = /^[a-z][\w-]*(?:[./][\w@:+-]+)+$/;
const SETTING = /^\s*(-?)([^#;=\s]+)\s*=(.*)$/s;
const SWITCHES = new Map([
  ["true", "1"],
  ["false", "0"],
]);

export const sysctl = defineResource({
  name: "sysctl",
  summary: "A kernel parameter, now and after a boot.",
  example: `
    - sysctl: { name: net.ipv4.ip_forward, value: 1 }
    - sysctl: { name: net.ipv4.ip_local_port_range, value: 20000 60999 }
    - sysctl: { name: net.ipv6.conf.eth0.100.accept_ra, value: 0, optional: true }
  `,
  notes: [
    "The kernel is given the value first, so one that it refuses never reaches the file. " +
      "Spaces and tabs in a value count alike. An interface's name may hold dots.",
    "With `state: absent` the line is removed, and the kernel keeps its value until it boots.",
  ],
  kind: PARAMETER,
  facets: { folder: FILE_FACETS.folder, entry: entryFacet(keyOf, meaningOf) },
  subject: ["name"],
  parameters: {
    name: matching(KEY, "a kernel parameter's name", "Write it like net.ipv4.ip_forward.", {
      also: [],
    }).describe("The key, with dots or slashes."),
    value: printable()
      .transform((value) => SWITCHES.get(value.toLowerCase()) ?? normalValue(value))
      .refine((value) => !value.includes("\0"), because("this is not text", "Remove the NUL."))
      .optional()
      .describe("Its value, as `sysctl` prints it. `true` is 1, and `false` 0."),
    state: presence(),
    file: absolutePath()
      .default("/etc/sysctl.d/99-tend.conf")
      .describe("The file that sets it at boot."),
    live: flag().default(true).describe("If false, the running kernel is left alone."),
    optional: flag().default(false).describe("A key that is missing or read-only is no error."),
    compact: flag().default(false).describe("Writes just `name=value`, as `sysctl -w` takes it."),
  },
  needs: [{ anyOf: ["value"], state: "present" }],
  reach: ({ name }) => (name === undefined ? [] : [{ kind: PARAMETER, id: pathOfKey(name) }]),

  claims({ name, value = "", state, file, live, optional, compact }, host): Claims<Wish> {
    const id = pathOfKey(name);
    const key = keyOfPath(id);
    if (state === "absent") return claimEntry(file, { key, line: null }, host);
    // The dash has the boot tolerate it too.
    const line = compact ? `${name}=${value}` : `${optional ? "-" : ""}${key} = ${value}`.trimEnd();
    const lasting = claimEntry(file, { key, line }, host);
    if (!live) return lasting;
    return [{ id, part: "value", wish: { value, isOptional: optional } }, ...lasting];
  },

  want({ value, isOptional }: Wish, current, id): ParameterState | null {
    if (current && (current.isWritable || current.value === value)) return { ...current, value };
    if (isOptional) return current;
    throw new Problem({
      code: current ? "Refused" : "NotFound",
      message: current
        ? `${keyOfPath(id)} is read-only on this host`
        : `there is no kernel parameter ${keyOfPath(id)}`,
      remedy: `${current ? "Leave it out here" : "Correct the name, or load its module first"}, or add "optional: true".`,
    });
  },
});

function keyOf(line: string): string | undefined {
  const key = SETTING.exec(line)?.[2];
  return key !== undefined && /^[^.]*\//.test(key) ? keyOfPath(pathOfKey(key)) : key;
}

function meaningOf(line: string): string {
  const [, dash = "", , value = ""] = SETTING.exec(line) ?? [];
  return `${dash}${keyOf(line) ?? ""}=${normalValue(value)}`;
}
