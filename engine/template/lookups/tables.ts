// Lookups of one value in a CSV or an INI file of the TaskBook.
import { didYouMean } from "../../../apis/suggest.ts";
import type { Context } from "../contract.ts";
import { readInteger } from "../filters/numbers.ts";
import { characterOf } from "../python/percent-format.ts";
import { repr, str } from "../python/print.ts";
import {
  escapePattern,
  replaceEach,
  splitLines,
  strip,
  stripEnd,
  stripStart,
} from "../python/text.ts";
import { compilePattern } from "../regex/pattern.ts";
import { descend, spend } from "../runtime/budget.ts";
import type { Builtin, Builtins } from "../runtime/builtin.ts";
import { asDict, asItems, asText } from "../runtime/expect.ts";
import type { Item } from "../runtime/item.ts";
import { fault } from "../runtime/problems.ts";
import { pathIn, readText } from "./files.ts";

type Section = Map<string, string>;

/** A lookup whose options are keywords, or words such as `file=a.ini` after the key in a term. */
function keyed<Options extends Record<string, Item>>(
  usual: Options,
  find: (key: string, options: Record<keyof Options, Item>) => Item[],
): Builtin {
  function findTerm(term: Item, keywords: Item): Item[] {
    const given = new Map(asDict(keywords));
    const key = replaceEach(
      asText(term),
      /(?<!\S)(\w+)=("[^"]*"|'[^']*'|\S*)/g,
      ([, name = "", value = ""]) => {
        given.set(name, value.replace(/^(["'])(.*)\1$/, "$2"));
        return "";
      },
    );
    const unknown = [...given.keys()].find((name) => !Object.hasOwn(usual, name));
    if (unknown !== undefined) {
      throw fault(`the lookup has no option "${unknown}"`, didYouMean(unknown, Object.keys(usual)));
    }
    return find(strip(key), { ...usual, ...Object.fromEntries(given) });
  }
  return [
    "*terms, **options",
    (terms, keywords) => asItems(terms).flatMap((term) => findTerm(term, keywords)),
  ];
}

function* rowsOf(text: string, delimiter: string): Generator<string[]> {
  const sign = escapePattern(delimiter);
  const field = new RegExp(
    `(?:"((?:[^"]|"")*)"?)?([^${sign}\\r\\n]*)(${sign}|\\r\\n?|\\n|$)`,
    "gy",
  );
  let row: string[] = [];
  for (const [, quoted = "", plain = "", end] of text.matchAll(field)) {
    spend(2);
    row.push(quoted.replaceAll('""', '"') + plain);
    if (end === delimiter) continue;
    yield row;
    row = [];
  }
}

function cellOf(text: string, key: string, delimiter: string, column: Item): string | undefined {
  for (const row of rowsOf(text, delimiter === "TAB" ? "\t" : characterOf(delimiter))) {
    if (row[0] !== key) continue;
    const cell = row.at(Number(readInteger(str(column), 10) ?? Infinity));
    if (cell !== undefined) return cell;
    throw fault(`the row ${repr(key)} has no column ${str(column)}`, "Columns count from 0.");
  }
  return undefined;
}

/** As Python's configparser reads it: a line that is indented further continues a value. */
function sectionsOf(text: string): Map<string, Section> {
  const sections = new Map<string, Section>();
  let section: Section | undefined;
  let open: { key: string; margin: number } | undefined;
  for (const line of splitLines(text)) {
    const content = strip(line);
    const margin = line.length - stripStart(line).length;
    if (/^[#;]/.test(content)) continue;
    if (section && open && (content === "" || margin > open.margin)) {
      section.set(open.key, `${section.get(open.key) ?? ""}\n${content}`);
    } else if (/^\[.+\]/.test(content)) {
      sections.set(
        content.slice(1, content.lastIndexOf("]")),
        (section = new Map<string, string>()),
      );
      open = undefined;
    } else if (content !== "") {
      const [, key, value = ""] = /^([^=:]+)[=:](.*)$/.exec(content) ?? [];
      if (!section || key === undefined) {
        throw fault(
          `${repr(line)} is no setting of a section`,
          "Write [section], then key = value.",
        );
      }
      open = { key: strip(key).toLowerCase(), margin };
      section.set(open.key, strip(value));
    }
  }
  return sections;
}

/** Fills in `%(other)s`. */
function settingOf(section: Section, key: string): string {
  const value = section.get(key);
  if (value === undefined)
    throw fault(`there is no setting "${key}"`, didYouMean(key, section.keys()));
  return replaceEach(stripEnd(value), /%(?:%|\(([^)]+)\)s|)/g, ([whole, other]) => {
    if (other !== undefined) return descend(() => settingOf(section, other.toLowerCase()));
    if (whole === "%%") return "%";
    throw fault(`the setting "${key}" has a single "%"`, "Write it as %%.");
  });
}

function sectionOf(text: string, name: string): Section {
  const sections = sectionsOf(text);
  const section = sections.get(name);
  if (section) return new Map([...(sections.get("DEFAULT") ?? []), ...section]);
  throw fault(`there is no section "${name}"`, didYouMean(name, sections.keys()));
}

export function tableLookups(context: Context): Builtins {
  const read = (file: Item): string => readText(context, pathIn(context, file));
  return {
    csvfile: keyed(
      { file: "ansible.csv", delimiter: "TAB", col: "1", default: null },
      (key, options) => {
        const cell = cellOf(read(options.file), key, asText(options.delimiter), options.col);
        return [cell ?? options.default].filter((result) => result !== null);
      },
    ),
    ini: keyed(
      { file: "ansible.ini", section: "global", type: "ini", re: false, default: "" },
      (key, options) => {
        const [text, name] = [read(options.file), asText(options.section)];
        const section = sectionOf(
          asText(options.type) === "properties" ? `[${name}]\n${text}` : text,
          name,
        );
        if (/^(?:true|yes)$/i.test(str(options.re))) {
          const pattern = compilePattern(key);
          return [...section.keys()]
            .filter((it) => pattern.match(it))
            .map((it) => settingOf(section, it));
        }
        return [
          section.has(key.toLowerCase()) ? settingOf(section, key.toLowerCase()) : options.default,
        ];
      },
    ),
  };
}
