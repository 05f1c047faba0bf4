import { withPlainLines } from "../../apis/manifests/text.ts";
import { readYaml } from "../../apis/manifests/yaml.ts";
import { Problem } from "../../apis/problem.ts";
import type { Value } from "../../apis/values/value.ts";

const SECTION = /^\[(.+)\]/;
const SETTING = /^([^=:]+)[=:](.*)$/;

/** A `.fact` is JSON or INI. Nothing at all is an empty map. */
export function parseFact(saved: string, file: string): Value {
  const text = withPlainLines(saved);
  const isMeantAsJson = /^\s*(?:\{|\[\s*(?:[[{"]|$))/.test(text) || isJson(text);
  if (file.endsWith(".fact") && !isMeantAsJson) return parseIni(text, file);

  const [first, second] = readYaml(text, file);
  if (second) {
    const [message, remedy] = ["a fact is one document", 'Remove the "---", or make a list.'];
    throw new Problem({ code: "Syntax", at: second.at, message, remedy });
  }
  return first?.value ?? new Map();
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** As Python reads it: keys are in lower case, values are text, and DEFAULT is in every section. */
function parseIni(text: string, file: string): Value {
  const sections = new Map<string, Map<string, string>>();
  let section: Map<string, string> | undefined;
  let last: { key: string; indent: number } | undefined;

  for (const [index, line] of text.split("\n").entries()) {
    const content = line.trim();
    if (/^(?:[#;]|$)/.test(content)) continue;
    const indent = line.search(/\S/);
    const refuse = (message: string, remedy: string): Problem =>
      new Problem({
        code: "Syntax",
        at: { file, line: index + 1, column: indent + 1 },
        message,
        remedy,
      });

    const [, title] = SECTION.exec(content) ?? [];
    const [, name, value = ""] = SETTING.exec(content) ?? [];
    if (section && last && indent > last.indent) {
      section.set(last.key, `${section.get(last.key) ?? ""}\n${content}`);
    } else if (title !== undefined) {
      if (sections.has(title)) throw refuse(`[${title}] is given twice`, "Join the two.");
      sections.set(title, (section = new Map<string, string>()));
      last = undefined;
    } else if (!section) {
      throw refuse("this is neither JSON nor INI", 'Start with "{", or with a line like "[main]".');
    } else if (name === undefined) {
      throw refuse('expected "key = value" on this line', 'Add the "=", or start it with "#".');
    } else {
      last = { key: name.trim().toLowerCase(), indent };
      if (section.has(last.key)) throw refuse(`"${last.key}" is given twice`, "Remove one.");
      section.set(last.key, value.trim());
    }
  }

  const defaults = sections.get("DEFAULT") ?? [];
  sections.delete("DEFAULT");
  for (const settings of sections.values()) {
    for (const [key, value] of defaults) if (!settings.has(key)) settings.set(key, value);
  }
  return sections;
}
