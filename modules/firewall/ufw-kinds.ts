// What ufw keeps: its rules, and a few settings.
import { joinWords, type Facet, type Host, type ResourceKind } from "../../engine/module/index.ts";
import { textIfThere } from "../system/text-files.ts";
import { hasTool, missingProgram, runTool } from "../system/tools.ts";

const [OWN_SETTINGS, DEFAULTS] = ["/etc/ufw/ufw.conf", "/etc/default/ufw"];
const RULE_FILES = ["/etc/ufw/user.rules", "/etc/ufw/user6.rules"];
const POLICY_NAMES = new Map([
  ["incoming", "DEFAULT_INPUT_POLICY"],
  ["outgoing", "DEFAULT_OUTPUT_POLICY"],
  ["routed", "DEFAULT_FORWARD_POLICY"],
]);
const POLICIES = new Map([
  ["ACCEPT", "allow"],
  ["DROP", "deny"],
  ["REJECT", "reject"],
]);

/** Its id is the JSON text of its words. Only ufw can tell whether two spellings are one rule. */
export const UFW_RULE: ResourceKind<true, { position: number | undefined }> = {
  name: "ufwRule",
  async read(id, host) {
    const lines = (await runTool(["ufw", "--dry-run", ...wordsIn(id)], host)).trim().split("\n");
    return lines.every((line) => line.startsWith("Skipping")) || null;
  },
  async write({ id, after }, host, options) {
    const words = wordsIn(id);
    const inserting = options?.position === undefined ? [] : ["insert", String(options.position)];
    words.splice(words[0] === "route" ? 1 : 0, 0, ...(after ? inserting : ["delete"]));
    await runTool(["ufw", ...words], host);
  },
  view: ({ id, after }) => ({
    lines: [`${after ? "new" : "remove"} ufw rule: ${joinWords(wordsIn(id))}`],
  }),
  watched: () => RULE_FILES,
};

/** Its ids are `enabled`, `logging` and the directions of the default policies. */
const SETTING: ResourceKind<{ value: string }> = {
  name: "ufwSetting",
  read: async (id, host) => ({ value: await readSetting(id, host) }),
  async write({ id, after }, host) {
    if (!after) return;
    const { value } = after;
    const others = id === "logging" ? [id, value] : ["default", value, id];
    const words = id === "enabled" ? ["--force", value === "yes" ? "enable" : "disable"] : others;
    await runTool(["ufw", ...words], host);
  },
  view: ({ id, before, after }) => ({ lines: [`ufw ${id}: ${before?.value} -> ${after?.value}`] }),
  watched: () => [OWN_SETTINGS, DEFAULTS],
};

export const UFW_SETTING: Facet<{ value: string }, string> = {
  kind: SETTING,
  want(value, current) {
    if (value !== "on") return { value };
    return current && current.value !== "off" ? current : { value: "low" };
  },
};

export function requireUfw(): void {
  if (hasTool("ufw")) return;
  throw missingProgram("ufw");
}

function wordsIn(id: string): string[] {
  return JSON.parse(id) as string[];
}

async function readSetting(id: string, host: Host): Promise<string> {
  const valueOf = (file: string, name = ""): string =>
    new RegExp(`^${name}="?(\\w+)`, "m").exec(textIfThere(file) ?? "")?.[1] ?? "";
  if (id === "logging") return valueOf(OWN_SETTINGS, "LOGLEVEL");
  if (id !== "enabled") return POLICIES.get(valueOf(DEFAULTS, POLICY_NAMES.get(id))) ?? "";
  return (await runTool(["ufw", "status"], host)).includes("Status: active") ? "yes" : "no";
}
