import { Problem } from "../apis/problem.ts";
import { matching, oneOrMany } from "../apis/schema/fields.ts";
import { defineResource, presence } from "../engine/module/index.ts";
import type { Change, Host, ResourceKind } from "../engine/module/index.ts";
import { asFile, noFile } from "./paths/editing.ts";
import { Lines } from "./paths/lines.ts";
import { readPath } from "./paths/state.ts";
import { writePath } from "./paths/write.ts";
import { textIfThere } from "./system/text-files.ts";
import { runTool } from "./system/tools.ts";

const LIST = "/etc/locale.gen";
const SUPPORTED = "/usr/share/i18n/SUPPORTED";
const INSTALL = 'Install the package "locales" in an earlier step.';

const LOCALE: ResourceKind<true> = {
  name: "locale",
  read: async (id, host) => (await read([id], host))[0] ?? null,
  write: (change, host) => write([change], host),
  batch: { read, write },
  view: ({ id, after }) => ({ lines: [`${after ? "generate" : "remove"} locale ${id}`] }),
  watched: () => ["/usr/lib/locale/locale-archive"],
};

export const locale = defineResource({
  name: "locale",
  summary: "Locales that are generated, on a host that has `locale-gen`.",
  example: `
    - locale: { name: [en_GB.UTF-8, de_DE.UTF-8] }
  `,
  notes: ["It keeps their lines in `/etc/locale.gen`, and does not choose the host's default."],
  givesWay: true,
  kind: LOCALE,
  subject: ["name"],
  shorthand: "name",
  parameters: {
    name: oneOrMany(matching(/^\w[\w.@-]*$/, "a locale", "Write it like en_GB.UTF-8.")).describe(
      "As `/etc/locale.gen` names it.",
    ),
    state: presence(),
  },

  async claims({ name, state }, host) {
    const wish = state === "present" || null;
    const found = await read(name, host);
    for (const [index, id] of name.entries()) if (wish && !found[index]) lineOf(id);
    return name.map((id) => ({ id, part: "whole", wish }));
  },

  want: (wish: true | null) => wish,
});

/** glibc lists `en_GB.UTF-8` as `en_GB.utf8`. */
function plain(name: string): string {
  return name.replace(/\.[^@]*/, (charset) => charset.toLowerCase().replaceAll("-", ""));
}

async function read(ids: string[], host: Host): Promise<(true | null)[]> {
  const generated = (await runTool(["locale", "--all-locales"], host)).split("\n").map(plain);
  return ids.map((id) => generated.includes(plain(id)) || null);
}

function uncommented(line: string): string {
  return line.replace(/^#?\s*/, "");
}

function isLineOf(id: string, line: string): boolean {
  const [name = "", ...charset] = uncommented(line).trimEnd().split(/\s+/);
  return charset.length === 1 && plain(name) === plain(id);
}

function lineOf(id: string): string {
  const lines = [LIST, SUPPORTED].flatMap((file) => textIfThere(file)?.split("\n") ?? []);
  const line = lines.find((it) => isLineOf(id, it));
  if (line !== undefined) return uncommented(line);
  const remedy = lines.length > 0 ? `Take a name from ${SUPPORTED}.` : INSTALL;
  throw new Problem({ code: "NotFound", message: `there is no locale ${id} to generate`, remedy });
}

async function write(changes: Change<true>[], host: Host): Promise<void> {
  const before = asFile(readPath(LIST, { withContent: true }), LIST);
  if (!before) throw noFile(LIST, INSTALL);
  const lines = new Lines(before.content, LIST);
  for (const { id, after } of changes) {
    const found = lines.find((text) => isLineOf(id, text));
    if (after && found.length === 0) lines.insert(lines.length, lineOf(id));
    for (const index of found) lines.replace(index, `${after ? "" : "# "}${lineOf(id)}`);
  }
  await writePath({ id: LIST, before, after: { ...before, content: lines.toBuffer() } }, host, {});
  await runTool(["locale-gen"], host);
}
