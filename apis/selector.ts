import { Problem } from "./problem.ts";
import { quoted } from "./values/value.ts";

export type Labels = Readonly<Record<string, string>>;

/** One clause of a selector. Without values, it asks only whether the label is there. */
interface Requirement {
  key: string;
  values: string[] | undefined;
  isNegated: boolean;
}

export type Selector = readonly Requirement[];

const KEY = "[A-Za-z0-9][\\w./-]*";
const VALUE = "[\\w./:@+-]*";
export const LABEL_KEY = new RegExp(`^(?=.{1,253}$)${KEY}$`);
export const LABEL_VALUE = new RegExp(`^(?=.{0,253}$)${VALUE}$`);

const PRESENCE = new RegExp(`^(!?) ?(${KEY})$`);
const EQUALITY = new RegExp(`^(${KEY}) ?(!=|==?) ?(${VALUE})$`);
const MEMBERSHIP = new RegExp(`^(${KEY}) (in|notin) ?\\((.*)\\)$`);

/** Room for thousands of names. A selector is held against every node, and often. */
const MAX_SELECTOR_LENGTH = 65_536;

export const SELECTOR_REMEDY = 'Write it like "role=web,zone!=a,tier in (x,y),!spare".';

/** Reads Kubernetes' selector syntax. Returns undefined for anything else, empty text included. */
export function readSelector(text: string): Selector | undefined {
  if (text.length > MAX_SELECTOR_LENGTH) return undefined;
  const requirements = clausesOf(text).map(readRequirement);
  return requirements.every((requirement) => requirement !== undefined) ? requirements : undefined;
}

/** For a flag or a request, where empty text selects everything. */
export function parseSelector(text: string): Selector {
  const selector = text === "" ? [] : readSelector(text);
  if (selector) return selector;
  const message = `${quoted(text)} is not a label selector`;
  throw new Problem({ code: "InvalidValue", message, remedy: SELECTOR_REMEDY });
}

export function selects(selector: Selector, labels: Labels): boolean {
  return selector.every(({ key, values, isNegated }) => {
    const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
    const holds = value !== undefined && (values?.includes(value) ?? true);
    return holds !== isNegated;
  });
}

/** Splits at the commas that are outside brackets. */
function clausesOf(text: string): string[] {
  const clauses: string[] = [];
  let isOpen = false;
  for (const piece of text.replace(/\s+/g, " ").split(",")) {
    clauses.push(isOpen ? `${clauses.pop() ?? ""},${piece}` : piece);
    isOpen = !piece.includes(")") && (isOpen || piece.includes("("));
  }
  return clauses.map((clause) => clause.trim());
}

function readRequirement(clause: string): Requirement | undefined {
  const [, bang, presentKey] = PRESENCE.exec(clause) ?? [];
  if (presentKey) return { key: presentKey, values: undefined, isNegated: bang === "!" };

  const [, key, operator, operand = ""] = EQUALITY.exec(clause) ?? MEMBERSHIP.exec(clause) ?? [];
  if (!key) return undefined;
  const values = operand.split(",").map((value) => value.trim());
  if (!values.every((value) => LABEL_VALUE.test(value))) return undefined;
  return { key, values, isNegated: operator === "!=" || operator === "notin" };
}
