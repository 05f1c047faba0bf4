import type { Step } from "../modules/converter.ts";

const SEARCH = /^(\{\{\s*(?:lookup|query|q)\(\s*["'][\w.]*first_found["'],(.*))\)\s*\}\}$/s;
const FOLDERS = new Map([
  ["include", "steps"],
  ["include_tasks", "steps"],
  ["template", "templates"],
]);

/** Where Ansible looks goes by the module. `Debian.yml` is often the name of tasks and of variables. */
export function narrowSearch(converted: Step, field: string, module: string): void {
  const [written, folder] = [converted.get(field), FOLDERS.get(module)];
  if (typeof written !== "string" || folder === undefined) return;
  const [, call, terms = ""] = SEARCH.exec(written) ?? [];
  if (call !== undefined && isOneCall(terms))
    converted.set(field, `${call}, folder='${folder}') }}`);
}

/** Whether the bracket before them is still open at their end. */
function isOneCall(terms: string): boolean {
  let depth = 0;
  for (const [token] of terms.matchAll(/"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[()]/g)) {
    if (token === "(") depth += 1;
    if (token === ")" && --depth < 0) return false;
  }
  return true;
}
