// Makes the reference from the definitions of kinds, modules and steps.
import { CONTROL_STEPS, GROUP_FIELDS, HANDLER_FIELDS } from "../../apis/kinds/control-steps.ts";
import type { ControlName } from "../../apis/kinds/control-steps.ts";
import type { Kind } from "../../apis/kinds/kind.ts";
import { CONTROL_STEP_DOCS, STEP_DOCS, STEP_RESULT } from "../../apis/kinds/step-docs.ts";
import { STEP_FIELDS } from "../../apis/kinds/step.ts";
import { Problem } from "../../apis/problem.ts";
import type { Documented } from "../../apis/schema/documented.ts";
import { inspect } from "../../apis/schema/inspect.ts";
import { didYouMean, nearest } from "../../apis/suggest.ts";
import { quoted } from "../../apis/values/value.ts";
import type { Module } from "../../engine/module/module.ts";
import { describeFields, fieldsWithin, joinAsCode } from "./fields.ts";
import type { Entry, Page, PageType } from "./page.ts";

export function allPages(kinds: readonly Kind[], modules: readonly Module[]): Page[] {
  const byName = (a: Page, b: Page): number => (a.name < b.name ? -1 : 1);
  const pages = [
    ...kinds.map(kindPage).sort(byName),
    ...modules.map(modulePage).sort(byName),
    stepsPage(),
    ...(Object.keys(CONTROL_STEP_DOCS) as (keyof typeof CONTROL_STEP_DOCS)[]).map(controlStepPage),
  ];
  return pages.map((page) => {
    const alike = pages.filter((other) => other !== page && isSameWord(other.name, page.name));
    return { ...page, namesakes: alike.map(({ name, type }) => ({ name, type })) };
  });
}

/** Takes any letter case and a plural. Between `User` and `user`, the first letter decides. */
export function findPage(pages: readonly Page[], name: string): Page {
  const [page] = [name, name.replace(/ies$/i, "y").replace(/s$/i, ""), `${name}s`].flatMap(
    (word) => {
      const alike = pages.filter((candidate) => isSameWord(candidate.name, word));
      return [...alike.filter((candidate) => candidate.name.startsWith(word.charAt(0))), ...alike];
    },
  );
  if (page) return page;
  const message = `there is no kind, module or step ${quoted(name)}`;
  throw new Problem({ code: "InvalidValue", message, remedy: whereToLook(pages, name) });
}

function whereToLook(pages: readonly Page[], name: string): string {
  const owners = pages.filter(({ fields }) => fields.some((field) => field.name === name));
  if (owners.length > 0) {
    return `It is a field: see "tend docs ${owners.map((page) => page.name).join('", "tend docs ')}".`;
  }
  const names = pages.map((page) => page.name);
  return nearest(name, names) ? didYouMean(name, names) : 'List them with "tend docs".';
}

function isSameWord(a: string, b: string): boolean {
  return a.toLowerCase() === b.toLowerCase();
}

function kindPage(kind: Kind): Page {
  return {
    ...basePage(kind.name, "kind", kind),
    fields: fieldsWithin(kind.spec),
    rules: [kind.scope === "global" ? "It belongs to no namespace." : "It belongs to a namespace."],
    status: entriesOf(kind.status),
  };
}

function modulePage(module: Module): Page {
  const { shorthand, exclusive = [], needs = [] } = module;
  const rules = [
    ...(shorthand === undefined
      ? []
      : [`A value in place of the map stands for \`${shorthand}\`.`]),
    ...needs.map(({ anyOf, state }) => {
      const subject = state === undefined ? "It" : `With \`state: ${state}\`, it`;
      return `${subject} needs ${joinAsCode(anyOf, "or")}.`;
    }),
    ...exclusive.map((names) => `It takes at most one of ${joinAsCode(names, "and")}.`),
  ];
  return {
    ...basePage(module.name, "module", module),
    fields: describeFields(module.parameters),
    rules,
    result: entriesOf(module.result),
  };
}

/** The control step `steps` has no page but this one, since they share a name. */
function stepsPage(): Page {
  const group = { steps: CONTROL_STEPS.steps.optional(), ...GROUP_FIELDS };
  return {
    ...basePage("steps", "steps", STEP_DOCS),
    fields: describeFields({ ...STEP_FIELDS, ...group, ...HANDLER_FIELDS }),
    rules: [
      "A step has one module, one control step, or `steps`.",
      `${joinAsCode(Object.keys(GROUP_FIELDS), "and")} go only beside \`steps\`.`,
      `Only a handler has ${joinAsCode(Object.keys(HANDLER_FIELDS), "or")}.`,
    ],
    result: entriesOf(STEP_RESULT),
  };
}

function controlStepPage(name: Exclude<ControlName, "steps">): Page {
  const schema = CONTROL_STEPS[name];
  const summary = inspect(schema).description ?? "";
  return {
    ...basePage(name, "controlStep", { summary, ...CONTROL_STEP_DOCS[name] }),
    fields: fieldsWithin(schema),
  };
}

function basePage(name: string, type: PageType, documented: Documented): Page {
  const { summary, notes = [] } = documented;
  const example = dedent(documented.example);
  const nothingElse = { fields: [], rules: [], result: [], status: [] };
  return { name, type, summary, example, ...nothingElse, notes, namesakes: [] };
}

function entriesOf(descriptions: Record<string, string> = {}): Entry[] {
  return Object.entries(descriptions).map(([name, description]) => ({ name, description }));
}

function dedent(text: string): string {
  const lines = text.replace(/^\n+/, "").trimEnd().split("\n");
  const margin = Math.min(...lines.map((line) => line.search(/\S/)).filter((at) => at >= 0));
  return lines.map((line) => line.slice(margin)).join("\n");
}
