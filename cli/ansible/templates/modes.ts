import type { Sourced } from "../../../apis/values/source.ts";
import type { Value } from "../../../apis/values/value.ts";
import type { Site } from "../importing.ts";
import { nameAsRead } from "./reserved.ts";
import { isOnlyMode, octal, translateValue } from "./values.ts";

const LONE_NAME = /^\{\{\s*(\w+)\s*\}\}$/;

/**
 * A file mode, which Ansible takes as a number if it is one, and tend never does. Only a lone name
 * can yield a number there: whatever else a template yields is printed, and both read its digits.
 */
export function translateMode(written: Sourced, site: Site): Value {
  const { value } = written;
  if (typeof value === "bigint") return octal(value);
  const { knowledge } = site.importing;
  const name = typeof value === "string" ? LONE_NAME.exec(value)?.[1] : undefined;
  const values =
    name === undefined ? [] : [...knowledge.valuesOf(name), ...knowledge.loopsOf(name).flat()];
  if (name === undefined || /^(?:omit$|ansible_)/.test(name)) return translateValue(written, site);

  knowledge.mention(name);
  knowledge.use(name, "mode");
  const read = nameAsRead(name);
  const isRespelled = isOnlyMode(name, site) && knowledge.loopsOf(name).length === 0;
  if (isRespelled || !values.some((it) => typeof it === "bigint")) return `{{ ${read} }}`;
  return `{{ '%04o' % ${read} if ${read} is integer else ${read} }}`;
}
