export { FaultyTemplate } from "./compile/survey.ts";
export * from "./contract.ts";
export { toText } from "./python/print.ts";
export { compilePattern, type Match, type Pattern } from "./regex/pattern.ts";
export { expand, substitute } from "./regex/substitution.ts";
export { isTruthy } from "./runtime/item.ts";
export { compileExpression, compileTemplate, hasTemplateSyntax } from "./template.ts";
