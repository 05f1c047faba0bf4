// How text is split into tags: Ansible's settings, and the `#jinja2:` header that changes them.
import type { Location } from "../../../apis/problem.ts";
import { didYouMean } from "../../../apis/suggest.ts";
import { syntaxProblem } from "./place.ts";
import { unescape } from "./string-literal.ts";

export const DEFAULT_DIALECT = {
  block_start_string: "{%",
  block_end_string: "%}",
  variable_start_string: "{{",
  variable_end_string: "}}",
  comment_start_string: "{#",
  comment_end_string: "#}",
  newline_sequence: "\n",
  trim_blocks: true,
  lstrip_blocks: false,
  keep_trailing_newline: false,
};
export type Dialect = typeof DEFAULT_DIALECT;

export const HEADER = "#jinja2:";

const SETTING = /^\s*(\w+)\s*:\s*(?:(True|False|[01])|"(.+)"|'(.+)')\s*$/;
const EXAMPLE = "Write it like: #jinja2: lstrip_blocks: True, variable_start_string: '[%'";

export function readHeader(line: string, at: Location | undefined): Dialect {
  const dialect: Dialect & Record<string, string | boolean> = { ...DEFAULT_DIALECT };
  for (const setting of line.slice(HEADER.length).split(",")) {
    const [, name, flag, doubleQuoted, singleQuoted] = SETTING.exec(setting) ?? [];
    if (name === undefined) {
      throw syntaxProblem(at, `cannot read "${setting.trim()}" in the header`, EXAMPLE);
    }
    if (!Object.hasOwn(dialect, name)) {
      const remedy = didYouMean(name, Object.keys(dialect));
      throw syntaxProblem(at, `unknown setting "${name}" in the header`, remedy);
    }

    const text = unescape(doubleQuoted ?? singleQuoted ?? "");
    // Python takes any text as true, "False" too.
    if (typeof dialect[name] === "boolean") dialect[name] = flag !== "False" && flag !== "0";
    else if (text) dialect[name] = text;
    else throw syntaxProblem(at, `"${name}" in the header must be quoted text`, EXAMPLE);
  }
  return dialect;
}
