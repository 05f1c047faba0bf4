export * from "./contract.ts";
export { toText } from "./python/print.ts";
export { compilePattern } from "./python/regex.ts";
export { isTruthy } from "./runtime/item.ts";
export { compileExpression, compileTemplate, hasTemplateSyntax } from "./template.ts";
