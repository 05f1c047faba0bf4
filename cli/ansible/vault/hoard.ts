// The plain values that an import has met: one Secret for each variable or file, so that each can
// go to just the nodes that read it.
import type { Location } from "../../../apis/problem.ts";
import { isMap, textOf, type Value } from "../../../apis/values/value.ts";
import { PASSWORDS } from "../templates/additions.ts";
import { isTemplate } from "../templates/index.ts";
import { SECRETS } from "./secrets-name.ts";
import { skeletonOf } from "./skeleton.ts";

const READING = new RegExp(String.raw`^\{\{ ${SECRETS}\.\w+\.\w+ \}\}$`);

export interface Hidden {
  name: string;
  at: Location | undefined;
  values: Map<string, string>;
}

export class Hoard {
  /** By label and place, so that a file which is read twice makes no more of them. */
  private readonly hidden = new Map<string, Hidden>();
  private readonly names = new Set([PASSWORDS]);

  get all(): Hidden[] {
    return [...this.hidden.values()];
  }

  keeperFor(label: string, at: Location | undefined): Keeper {
    const id = JSON.stringify([label, at]);
    return (text, wanted = "value") => {
      const own: Hidden = this.hidden.get(id) ?? {
        name: freshName(label, this.names),
        at,
        values: new Map(),
      };
      this.hidden.set(id, own);
      this.names.add(own.name);
      const same = [...own.values].find(([, other]) => other === text);
      const key = same?.[0] ?? freshName(wanted, own.values);
      own.values.set(key, text);
      return `${SECRETS}.${own.name}.${key}`;
    };
  }
}

/** Takes a secret and a name for its key, and gives the expression that reads it. */
type Keeper = (text: string, key?: string) => string;

/** The same value, with templates that read its texts and numbers. */
export function hideWithin(value: Value, key: string, keep: Keeper): Value {
  if (Array.isArray(value)) return value.map((item) => hideWithin(item, key, keep));
  if (isMap(value)) {
    return new Map([...value].map(([name, part]) => [name, hideWithin(part, name, keep)]));
  }
  const text = textOf(value);
  if (!text || READING.test(text)) return value;
  if (isTemplate(value)) return skeletonOf(text, (it) => keep(it, key), { isFile: false });
  const filter = typeof value === "bigint" ? " | int" : typeof value === "number" ? " | float" : "";
  return `{{ ${keep(text, key)}${filter} }}`;
}

/** One that can follow a dot in a template, where a method's name would be taken for the method. */
function freshName(wanted: string, taken: { has(name: string): boolean }): string {
  const plain =
    wanted
      .replace(/[\W_]+/g, "_")
      .slice(0, 50)
      .replace(/^[_\d]+|_$/g, "") || "value";
  const isMethod = /^(?:keys|values|items|get|copy|pop(?:item)?|update|clear|setdefault)$/.test(
    plain,
  );
  let name = isMethod ? `${plain}_1` : plain;
  for (let count = 2; taken.has(name); count++) name = `${plain}_${count}`;
  return name;
}
