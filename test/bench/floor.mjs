// The least that the workload can cost in Node: one script with no language, plan or journal.
// Usage: node floor.mjs WORKLOAD.json BASE HOST
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { dirname, join } from "node:path";

const [workloadFile, base, host] = process.argv.slice(2);
const { backends, folders, files, lines, links, stamps } = JSON.parse(
  fs.readFileSync(workloadFile),
);
const at = (path) => join(base, host, path);
const statOf = (path) => fs.lstatSync(path, { throwIfNoEntry: false });

function edit(path, change) {
  const stats = statOf(path);
  const old = stats ? fs.readFileSync(path, "utf8") : "";
  const wanted = change(old);
  if (stats && wanted === old && (stats.mode & 0o777) === 0o644) return;

  fs.writeFileSync(`${path}.new`, wanted, { mode: 0o644, flush: true });
  fs.renameSync(`${path}.new`, path);
  const folder = fs.openSync(dirname(path), "r");
  fs.fsyncSync(folder);
  fs.closeSync(folder);
}

function configOf(service, port) {
  const servers = backends.map((name) => `server ${name}:${port} weight=1 max_fails=3 timeout=30s`);
  const head = [`# managed file for ${service} on ${host}`, "[service]", `name = ${service}`];
  return [
    ...head,
    `port = ${port}`,
    "tier = production",
    "[upstreams]",
    ...servers,
    "# end\n",
  ].join("\n");
}

for (const path of folders) if (!statOf(at(path))) fs.mkdirSync(at(path), 0o755);
for (const { path, service, port } of files) edit(at(path), () => configOf(service, port));
for (const { path, key, line } of lines) {
  const setting = new RegExp(`^${key} =.*$`, "m");
  edit(at(path), (old) => (setting.test(old) ? old.replace(setting, line) : `${old}${line}\n`));
}
for (const { path, target } of links) {
  if (!statOf(at(path)) || fs.readlinkSync(at(path)) !== at(target))
    fs.symlinkSync(at(target), at(path));
}
for (const path of stamps) if (!statOf(at(path))) execFileSync("/usr/bin/touch", [at(path)]);
