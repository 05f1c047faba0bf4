import { Problem } from "../apis/problem.ts";
import { flag, mapOf, matching } from "../apis/schema/fields.ts";
import { defineResource, presence, type Claims } from "../engine/module/index.ts";
import { idOfModule, LOADED_MODULE, readModule, requireLoadable } from "./kernel/loaded-module.ts";
import type { ModuleState } from "./kernel/loaded-module.ts";
import { claimFile, FILE_FACETS, managedText } from "./system/files.ts";

const optionName = matching(/^\w[\w.-]*$/, "an option's name", 'Use letters, digits and "_".');
const optionValue = matching(
  /^[^\0\r\n"\\]*$/,
  "an option's value",
  'Use one line, with no " or \\.',
);

export const kernelModule = defineResource({
  name: "kernelModule",
  summary: "A kernel module that is loaded now and at boot, or that is kept out.",
  example: `
    - kernelModule: { name: br_netfilter }
    - kernelModule: { name: nf_conntrack, options: { hashsize: 65536 } }
    - kernelModule: { name: usb-storage, blacklist: true }
  `,
  notes: [
    "It keeps `tend-NAME.conf` in `/etc/modules-load.d` and `/etc/modprobe.d`. Options take " +
      "effect when the module is next loaded, and the initramfs is not rebuilt. A module that " +
      "is built into the kernel counts as loaded. `state: absent` unloads it and removes both files.",
    "The tests share a kernel, so they load and unload nothing. They cover built-in and " +
      "missing modules, and have the real `modprobe` read the files in a dry run.",
  ],
  kind: LOADED_MODULE,
  facets: FILE_FACETS,
  subject: ["name"],
  shorthand: "name",
  parameters: {
    name: matching(/^\w[\w-]{0,54}$/, "a module's name", "Write it like br_netfilter.").describe(
      "The module's own name, not an alias.",
    ),
    state: presence(),
    loaded: flag().optional().describe("Whether it is loaded now. The default is yes."),
    atBoot: flag().optional().describe("Whether it is loaded at boot. The default is yes."),
    options: mapOf(optionValue, optionName).optional().describe("Its parameters."),
    blacklist: flag()
      .optional()
      .describe("Unloads it, and keeps it from being loaded, by its name or by an alias."),
    live: flag().default(true).describe("If false, the running kernel is left alone."),
  },
  exclusive: [
    ["blacklist", "loaded"],
    ["blacklist", "atBoot"],
  ],

  async claims(spec, host): Promise<Claims<boolean>> {
    const id = idOfModule(spec.name);
    const isWanted = spec.state === "present" && !spec.blacklist;
    const isLoaded = isWanted && spec.loaded !== false;
    if (spec.live && isLoaded && !readModule(id)) await requireLoadable(id, host);

    const atBoot = isWanted && spec.atBoot !== false ? [id] : [];
    const rules = spec.state === "present" ? rulesOf(id, spec.options, spec.blacklist) : [];
    // The files come first, since modprobe reads them.
    const files = [
      ...claimFile(`/etc/modprobe.d/tend-${id}.conf`, textOf(rules), host),
      ...claimFile(`/etc/modules-load.d/tend-${id}.conf`, textOf(atBoot), host),
    ];
    return spec.live ? [...files, { id, part: "whole", wish: isLoaded }] : files;
  },

  want(isLoaded: boolean, current, id): ModuleState | null {
    if (isLoaded) return current ?? { isBuiltIn: false };
    if (!current?.isBuiltIn) return null;
    throw new Problem({
      code: "Refused",
      message: `${id} is built into this kernel, so it cannot be unloaded`,
      remedy: 'Use another kernel, or add "live: false" to change only the files.',
    });
  },
});

function rulesOf(id: string, options = new Map<string, string>(), isBlacklisted = false): string[] {
  const settings = Array.from(options, ([name, value]) =>
    /\s/.test(value) ? `${name}="${value}"` : `${name}=${value}`,
  );
  return [
    ...(settings.length > 0 ? [`options ${id} ${settings.join(" ")}`] : []),
    // By itself, "blacklist" only turns off the module's aliases.
    ...(isBlacklisted ? [`blacklist ${id}`, `install ${id} /bin/false`] : []),
  ];
}

function textOf(lines: string[]): string | null {
  return lines.length > 0 ? managedText(lines) : null;
}
