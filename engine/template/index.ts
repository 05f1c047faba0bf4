export { FaultyTemplate } from "./compile/survey.ts";
export * from "./contract.ts";
export { readJson, writeJson } from "./python/json.ts";
export { toText } from "./python/print.ts";
export { globPattern } from "./regex/glob.ts";
export { compilePattern, type Match, type Pattern } from "./regex/pattern.ts";
export { expand, substitute } from "./regex/substitution.ts";
export { isTruthy } from "./runtime/item.ts";
export { compileExpression, compileTemplate, hasTemplateSyntax } from "./template.ts";
