// All that a module may use of the engine.
export { withCoveredDescriptors } from "../process/descriptors.ts";
export { ownUnit } from "../process/own-unit.ts";
export {
  endMarked,
  identityOfProcess,
  MARK,
  outlastMarked,
  pidsWithWord,
} from "../process/tree.ts";
export { maskerOf } from "../secrets/secrets.ts";
export { compilePattern, expand, substitute } from "../template/index.ts";
export * from "./fields.ts";
export * from "./handed-over.ts";
export * from "./host.ts";
export { takeInventory } from "./inventory.ts";
export { mergeFields } from "./merge-fields.ts";
export * from "./module.ts";
export { ModuleSet } from "./module-set.ts";
export { Unknowable, type Overlay } from "./overlay.ts";
export * from "./query.ts";
export type * from "./resource.ts";
export { becoming, requestAs, type User } from "./surroundings.ts";
export { globPattern, readJson, writeJson } from "../template/index.ts";
export { TimeLimit } from "./time-limit.ts";
export { joinWords, quote, splitWords } from "./words.ts";
