// Edits an INI file line by line, without regard to how its other lines are laid out.
import type { Lines } from "./lines.ts";

export interface UniformWish {
  state: "present" | "absent";
  section: string;
  key: string | undefined;
  /** Undefined for a key that stands alone, or that goes whatever its value. */
  values: string[] | undefined;
  separator: string | undefined;
  keepsOthers?: boolean;
}

interface Setting {
  index: number;
  value: string;
  isComment: boolean;
}

export function editUniformly(lines: Lines, wish: UniformWish): void {
  if (lines.length === 0 && wish.state === "present") lines.insert(0, "");
  lines.endLast();
  const texts = lines.texts();
  const { section, key, values } = wish;
  const header = section === "" ? -1 : texts.findIndex((it) => it.startsWith(`[${section}]`));
  if (header < 0 && section !== "") {
    if (wish.state === "absent") return;
    return lines.splice(texts.length, 0, [`[${section}]`, ...linesFor(wish, values)]);
  }

  const next = texts.findIndex((it, index) => index > header && it.startsWith("["));
  const end = next < 0 ? texts.length : next;
  if (key === undefined) return lines.splice(Math.max(header, 0), end - Math.max(header, 0), []);

  const body = texts.slice(header + 1, end);
  const settings = body.flatMap((text, offset) => settingOf(text, key, header + 1 + offset) ?? []);
  if (wish.state === "present") return set(lines, wish, settings, { header, end });
  const unwanted = settings.filter((it) => !it.isComment && (values?.includes(it.value) ?? true));
  lines.remove(unwanted.map(({ index }) => index));
}

function settingOf(text: string, key: string, index: number): Setting | undefined {
  const rest = text.replace(/^[#;]?[ \t]*/, "");
  const found = rest.startsWith(key) && /^[ \t]*(?:=[ \t]*(.*))?$/s.exec(rest.slice(key.length));
  return found ? { index, value: found[1] ?? "", isComment: /^[#;]/.test(text) } : undefined;
}

function linesFor({ key = "", separator = " = " }: UniformWish, values?: string[]): string[] {
  return values ? [...new Set(values)].map((value) => key + separator + value) : [key];
}

/** A value stays on the line that has it. The others take the lines that are left, in order. */
function set(
  lines: Lines,
  wish: UniformWish,
  settings: Setting[],
  { header, end }: { header: number; end: number },
): void {
  const pending = new Map(
    wish.values?.map((value) => [value, linesFor(wish, [value]).join()]) ?? [["", wish.key ?? ""]],
  );
  const spare: number[] = [];
  for (const { index, value } of settings) {
    const own = wish.values ? value : "";
    const line = pending.get(own);
    if (line === undefined) spare.push(index);
    else lines.replace(index, line);
    pending.delete(own);
  }

  const added = [...pending.values()];
  const reusable = wish.keepsOthers ? [] : spare;
  for (const index of reusable.splice(0, added.length)) lines.replace(index, added.shift() ?? "");
  lines.remove(reusable);
  const body = lines.texts().slice(header + 1, end - reusable.length);
  const last = body.findLastIndex((text) => !/^[ \t]*([#;]|$)/.test(text));
  lines.splice(header + last + 2, 0, added);
}
