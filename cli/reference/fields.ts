// Says in words what schemas accept.
import { CHECK_FIELDS } from "../../apis/kinds/beacon.ts";
import { COMPUTED_FIELDS } from "../../apis/kinds/variable.ts";
import type { Schema } from "../../apis/schema/fields.ts";
import type { Form } from "../../apis/schema/form.ts";
import { inspect } from "../../apis/schema/inspect.ts";
import type { Shape } from "../../apis/schema/json-schema.ts";
import type { Field } from "./page.ts";

export function describeFields(shape: Shape): Field[] {
  return Object.entries(shape).map(([name, schema]) => {
    const { form, description = "", isRequired, default: preset } = inspect(schema);
    const fields = fieldsWithin(schema);
    return {
      name,
      type: nameOf(form),
      required: isRequired,
      default: preset,
      description,
      fields: fields.length > 0 ? fields : undefined,
    };
  });
}

export function fieldsWithin(schema: Schema<unknown>): Field[] {
  const { form } = inspect(schema);
  if (form.type === "fields") return describeFields(form.shape);
  if (form.type === "textOr") return fieldsWithin(form.map);
  if (form.type === "list" || form.type === "map") return form.item ? fieldsWithin(form.item) : [];
  if (form.type === "step" && form.role === "check") return describeFields(CHECK_FIELDS);
  // Other steps have a page of their own.
  return form.type === "step" && form.role === "computation" ? describeFields(COMPUTED_FIELDS) : [];
}

export function joinAsCode(words: readonly string[], conjunction: "and" | "or"): string {
  const marked = words.map((word) => `\`${word}\``);
  const last = marked.pop() ?? "";
  return marked.length > 0 ? `${marked.join(", ")} ${conjunction} ${last}` : last;
}

function nameOf(form: Form): string {
  switch (form.type) {
    case "any":
      return "any";
    case "text":
      return form.what?.replace(/\ban? /g, "") ?? "text";
    case "choice":
      return joinAsCode(form.choices, "or");
    case "flag":
      return "boolean";
    case "wholeNumber":
      return form.max === Number.MAX_SAFE_INTEGER
        ? `whole number from ${form.min}`
        : `whole number, ${form.min} to ${form.max}`;
    case "list":
      return form.mayBeLone
        ? `${nameOf(inspect(form.item).form)}, or a list`
        : collection("list", form.item);
    case "map":
      return collection("map", form.item);
    case "fields":
      return "map";
    case "textOr":
      return "text or map";
    case "step":
      return form.role;
  }
}

function collection(name: string, item: Schema<unknown> | undefined): string {
  const form = item && inspect(item).form;
  if (!form || form.type === "any") return name;
  const items = nameOf(form);
  return `${name} of ${/^(?!text$)[a-z ]+$/.test(items) ? `${items}s` : items}`;
}
