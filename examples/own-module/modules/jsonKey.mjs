// @ts-check
import { existsSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { defineResource } from "tend/module";

export default defineResource({
  summary: "One key of a JSON file. The other keys are left alone.",
  parameters: {
    path: { type: "path", required: true },
    key: { required: true },
    value: { type: "any", description: "Without it, the key is removed." },
  },

  id: ({ path, key }) => `${path}#${key}`,
  watched: (id) => [split(id).path],

  read(id) {
    const { path, key } = split(id);
    return load(path)[key];
  },

  want: ({ value }) => value ?? null,

  write({ id, after }) {
    const { path, key } = split(id);
    const text = JSON.stringify({ ...load(path), [key]: after ?? undefined }, null, 2);
    const mode = statSync(path, { throwIfNoEntry: false })?.mode ?? 0o644;
    writeFileSync(`${path}.new`, `${text}\n`, { mode, flush: true });
    renameSync(`${path}.new`, path);
  },
});

/** @param {string} id */
function split(id) {
  const cut = id.indexOf("#");
  return { path: id.slice(0, cut), key: id.slice(cut + 1) };
}

/**
 * @param {string} path
 * @returns {Record<string, import("tend/module").Json>}
 */
function load(path) {
  return existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : {};
}
