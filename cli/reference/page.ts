// A page of the reference. `tend docs -o json` prints this shape, so fields are only ever added.
import type { Plain } from "../../apis/values/plain.ts";

export type PageType = "kind" | "module" | "steps" | "controlStep";

export interface Page {
  name: string;
  type: PageType;
  summary: string;
  example: string;
  fields: Field[];
  /** What holds of the fields together. */
  rules: string[];
  /** What `register` keeps. */
  result: Entry[];
  status: Entry[];
  notes: string[];
  /** The pages whose names differ from this one's only in letter case. */
  namesakes: Pick<Page, "name" | "type">[];
}

export interface Entry {
  name: string;
  description: string;
}

export interface Field extends Entry {
  type: string;
  required: boolean;
  default?: Plain;
  /** Its own fields, or those of each of its items. */
  fields?: Field[];
}

/** In the order of the index. */
export const PAGE_TYPES: Record<PageType, { noun: string; heading: string }> = {
  kind: { noun: "kind", heading: "Kinds" },
  module: { noun: "module", heading: "Modules" },
  steps: { noun: "topic", heading: "Steps" },
  controlStep: { noun: "control step", heading: "Control steps" },
};

/** The pages of each type, under their heading. */
export function byType(pages: readonly Page[]): { heading: string; pages: Page[] }[] {
  return Object.entries(PAGE_TYPES).map(([type, { heading }]) => ({
    heading,
    pages: pages.filter((page) => page.type === type),
  }));
}

export function fieldsHeading({ type }: Page): string {
  return type === "module" ? "Parameters" : "Fields";
}

export function formatDefault(value: Plain): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}
