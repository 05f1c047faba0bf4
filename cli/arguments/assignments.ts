// `name=value` on the command line.
import { readYaml } from "../../apis/manifests/yaml.ts";
import { plainValue } from "../../apis/manifests/yaml-scalar.ts";
import { Problem } from "../../apis/problem.ts";
import type { Labels } from "../../apis/selector.ts";
import { parseNumber, type Value, type ValueMap } from "../../apis/values/value.ts";

export function splitAssignment(text: string, what: string): [name: string, value: string] {
  const equals = text.indexOf("=");
  if (equals > 0) return [text.slice(0, equals), text.slice(equals + 1)];
  const message = `${JSON.stringify(text)} is not ${what}`;
  throw new Problem({ code: "Usage", message, remedy: "Write it as name=value." });
}

export function parseLabels(assignments: string[] = []): Labels {
  return Object.fromEntries(assignments.map((text) => splitAssignment(text, "a label")));
}

export function parseVars(assignments: string[] = []): ValueMap {
  const vars: ValueMap = new Map();
  for (const assignment of assignments) {
    const [name, text] = splitAssignment(assignment, "a variable");
    if (!/^[A-Za-z_]\w*$/.test(name)) {
      const remedy = "Use letters, digits and underscores, and do not start with a digit.";
      throw new Problem({ code: "Usage", message: `"${name}" is not a variable name`, remedy });
    }
    vars.set(name, valueOf(name, text));
  }
  return vars;
}

/** Numbers, booleans, and YAML in brackets or quotes are read. All else is text, `#` and `:` too. */
function valueOf(name: string, text: string): Value {
  const plain = plainValue(text);
  if (typeof plain === "boolean") return plain;
  const isYaml = /^(\[.*\]|\{(?![{%#]).*\}|"[^"]*"|'[^']*')$/s.test(text);
  if (!isYaml) return parseNumber(text) ?? text;
  return readYaml(text, `--var ${name}`)[0]?.value ?? text;
}
