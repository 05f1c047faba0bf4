import { RESERVED_NAMES, variableName as nameSchema } from "../../../apis/kinds/step.ts";

const ALLOWED = nameSchema();

export function isVariableName(name: string): boolean {
  return ALLOWED.safeParse(name).success;
}

/** What a variable of Ansible's is called in tend, which keeps some names for itself. */
export function variableName(name: string): string {
  return RESERVED_NAMES.includes(name) ? `my_${name}` : name;
}

/** Where a template reads it. `groups` and `omit` mean the same to both, whoever defines them. */
export function nameAsRead(name: string): string {
  return name === "groups" || name === "omit" ? name : variableName(name);
}
