export function acorn(): typeof import("acorn");
