import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadManifests } from "../../../apis/manifests/load.ts";
import { manifest } from "../../support/manifests.ts";
import { temporaryFolder, writeFiles } from "../../support/temporary.ts";

const AROUND = {
  "Debian.yaml": "[]",
  "Suse.yml": "steps: []",
  "compose.yml": "services: {}",
  "secrets.yaml": manifest("Variable", "private"),
  ".hidden.yaml": "[]",
  "os/Debian.conf": "",
  "os/deeper/Debian.conf": "",
  "near.j2": "{% include 'partial.j2' %}",
  "partial.j2": "{{ lookup('file', 'key.pub') }}",
  "key.pub": "",
  "keys.data": "key: '{{ lookup(''file'', ''key.pub'') }}'",
  "files/logo": "",
  "files/unused": "",
  "templates/t": "",
  "steps/a.yaml": "[{file: {source: logo}}, {include: web/main.yaml}]",
  "steps/web/main.yaml": "[{include: part.yaml}, {include: a.yaml}]",
  "steps/web/part.yaml": "not: [yaml",
  "steps/unused.yaml": "[]",
};
const STEPS = ["steps/a.yaml", "steps/web/main.yaml", "steps/web/part.yaml"];

test.each([
  [{ log: "a", vars: { source: "secrets.yaml", a: { include: "key.pub" } } }, []],
  [{ include: "{{ family }}.yml" }, ["files/logo", "steps/unused.yaml", "Suse.yml", ...STEPS]],
  [{ loadVars: "site.yaml" }, []],
  [{ directory: { source: "os" } }, ["os/Debian.conf", "os/deeper/Debian.conf"]],
  [{ directory: { source: "./" } }, []],
  [{ loadVars: "keys.data" }, ["files/logo", "files/unused", "key.pub", "keys.data"]],
  [{ log: "{% include ['none', 'key.pub'] %}" }, ["key.pub", "templates/t"]],
  [{ file: { source: "secrets.yaml" } }, ["secrets.yaml"]],
  [{ include: "a.yaml" }, ["files/logo", ...STEPS]],
  [{ include: "{{ name }}" }, ["files/logo", "steps/unused.yaml", ...STEPS]],
  [{ loadVars: "{{ family }}.yaml" }, ["Debian.yaml"]],
  [{ file: { source: "os/{{ family }}.conf" } }, ["files/logo", "files/unused", "os/Debian.conf"]],
  [{ file: { source: "{{ folder }}/{{ name }}" } }, ["files/logo", "files/unused"]],
  [
    { file: { template: "near.j2" } },
    ["files/logo", "files/unused", "key.pub", "near.j2", "partial.j2", "templates/t"],
  ],
  [{ include: "tend/ssh" }, ["<tend>/ssh.yaml"]],
  [{ include: "tend/../../package" }, []],
  [{ file: { source: "tend/ssh" } }, []],
  [{ include: "../{{ name }}.yaml" }, ["files/logo", "steps/unused.yaml", ...STEPS]],
])("%j travels with %j", async (step, paths) => {
  const site = manifest("TaskBook", "site", { steps: [step] });
  const folder = temporaryFolder({ "book/site.yaml": site, "outside.yaml": "[]" });
  writeFiles(join(folder, "book"), AROUND);
  const { objects } = await loadManifests([join(folder, "book/site.yaml")]);
  expect(Object.keys(objects[0].files ?? {})).toEqual(paths.toSorted());
});

test("a directory's source travels whole, with a list of its programs", async () => {
  const site = manifest("TaskBook", "site", { steps: [{ directory: { source: "www" } }] });
  const files = { "files/www/a": "", "files/www/.b/run": "", "files/www2/c": "" };
  const folder = temporaryFolder({ "site.yaml": site, ...files });
  chmodSync(join(folder, "files/www/.b/run"), 0o755);
  const { objects, contents } = await loadManifests([join(folder, "site.yaml")]);
  const taken = objects[0].files ?? {};
  expect(Object.keys(taken)).toEqual([".executables", "files/www/.b/run", "files/www/a"]);
  expect(String(contents.get(taken[".executables"]))).toBe('["files/www/.b/run"]');
});

test("a role travels whole, with what it names, and its folders hold no manifests", async () => {
  const taken = {
    "roles/web/steps/main.yml": "[{role: {name: 'db-{{ kind }}'}}, {file: {source: LICENSE}}]",
    "roles/web/handlers/main.yml": "[{name: a, file: {source: logo}}]",
    "roles/web/defaults/main.yml": "a: 1",
    "roles/web/templates/unused.j2": "",
    "roles/web/LICENSE": "",
    "roles/db-pg/vars/main.yml": "b: 2",
    "files/logo": "",
  };
  const left = {
    "site.yaml": manifest("TaskBook", "site", { steps: [{ role: "web" }] }),
    "roles/web/README.md": "",
    "roles/web/variables.yaml": manifest("Variable", "web"),
    "roles/other/defaults/main.yml": "c: 3",
    "defaults/all.yaml": manifest("Variable", "all"),
    "files/unused": "",
  };
  const { objects, problems } = await loadManifests([temporaryFolder({ ...taken, ...left })]);
  expect(problems).toEqual([]);
  expect(objects.map(({ metadata }) => metadata.name)).toEqual(["all", "web", "site"]);
  expect(Object.keys(objects[2].files ?? {})).toEqual(Object.keys(taken).sort());
});

test("a Function's folder travels without its .env files", async () => {
  const names = [".env", ".env.local", "lib/.env", ".envoy", "index.js"];
  const folder = temporaryFolder({
    ...Object.fromEntries(names.map((name) => [`app/${name}`, ""])),
    "app.yaml": manifest("Function", "app", { runtime: "node", source: "app" }),
  });
  const { objects } = await loadManifests([join(folder, "app.yaml")]);
  expect(Object.keys(objects[0].files ?? {})).toEqual(["app/.envoy", "app/index.js"]);
});
