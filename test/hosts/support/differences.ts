// How two hosts that started alike have come to differ.
import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { createPatch } from "diff";
import type { TestHost } from "./host.ts";

/** Each stands for all that is under it too. */
const NOISE = Object.values({
  "not on the disk": /^\/(dev|proc|run|sys)$/,
  "a host's identity": /^\/etc\/machine-id$/,
  "backups, which are named by the time": /\.\d+\.\d{4}-\d\d-\d\d@[\d:]{8}~$/,
  logs: /^\/var\/log\/(apt|journal|(alternatives|dpkg)\.log|faillog|lastlog|[bw]tmp)$/,
  caches: /^\/var\/cache\/(apt|debconf|ldconfig|man|PackageKit)$|\/(__pycache__|\.rpmdb)$/,
  "apt's lists": /^\/var\/lib\/(apt\/(lists|periodic)|PackageKit)$/,
  "compared as packages": /^\/var\/lib\/(apt\/extended_states|dpkg\/(status(-old)?|triggers))$/,
  "compared as accounts": /^\/etc\/(passwd|g?shadow|group)$/,
  "left by the account tools": /^\/etc\/((passwd|g?shadow|group|sub[ug]id)-|\.pwd\.lock)$/,
  "systemd's own": /^(\/var)?\/tmp\/systemd-private-|^\/var\/lib\/systemd\/timers$/,
  "Ansible's own": /\/\.ansible(_async)?$|^\/var\/lib\/sudo$/,
  "made by asking Debian's rpm anything": /^\/root\/\.rpmdb$/,
  "tend's own": /^\/(var|usr\/local)\/lib\/tend$/,
});

/** These say when things happened, so only their modes and owners count. */
const LOGS = /^\/var\/log\//;

/** Started on demand, by one of the tools or by sudo. */
const PASSING_UNITS = /^(packagekit|polkit|dbus|systemd-|user(-runtime-dir)?@|run-|session-)/;

const PACKAGE_FORMAT = "package ${binary:Package}\\t${Version} ${Status}\\n";
const INVENTORY = String.raw`
for table in passwd shadow group gshadow; do sed "s/^\([^:]*\):/$table \1\t/" /etc/$table; done
dpkg-query --show --showformat='${PACKAGE_FORMAT}'
sed -n '/^Package: /h; /^Auto-Installed: 1/{g; s/^Package: \(.*\)/automatic package \1\tyes/p}' \
  /var/lib/apt/extended_states 2> /dev/null || :
systemctl list-units --plain --no-legend --type=service,socket,timer,mount,path,swap |
  while read -r name _ active sub _; do printf 'unit %s\t%s (%s)\n' "$name" "$active" "$sub"; done`;

export interface Side {
  name: string;
  host: TestHost;
}

/**
 * One entry for each file, account, package or unit that differs, starting with its name, such as
 * `/etc/motd`, `passwd alice`, `package nginx` or `unit cron.service`. Names that match `ignore` are
 * left out. Whether a unit is enabled shows in files.
 */
export async function differencesBetween(first: Side, second: Side, ignore: RegExp[] = []) {
  const [ours, theirs] = await Promise.all([inventoryOf(first.host), inventoryOf(second.host)]);
  const isIgnored = (name: string) => [...NOISE, ...ignore].some((it) => it.test(name));
  const contrast = (name: string, a = "nothing", b = "nothing") =>
    a === b ? [] : [`${name}: ${first.name} has ${a}, ${second.name} has ${b}`];

  const visit = (path: string): string[] => {
    if (isIgnored(path)) return [];
    const [a, b] = [entryAt(path, first.host), entryAt(path, second.host)];
    const found = contrast(path, a?.summary, b?.summary);
    if (a?.type !== b?.type || !(a?.isWritten || b?.isWritten)) return found;
    if (a?.type === "file" && LOGS.test(path)) return found;
    if (a?.type === "file") return [...found, ...contrastContents(path, first, second)];
    if (a?.type !== "directory") return found;
    const names = [first, second].flatMap(({ host }) => readdirSync(seenIn(host, path)));
    return [...found, ...[...new Set(names)].sort().flatMap((name) => visit(join(path, name)))];
  };

  const names = [...new Set([...ours.keys(), ...theirs.keys()])].filter((it) => !isIgnored(it));
  return [...visit("/"), ...names.flatMap((it) => contrast(it, ours.get(it), theirs.get(it)))];
}

async function inventoryOf(host: TestHost) {
  const lines = (await host.sh(INVENTORY)).trimEnd().split("\n");
  const entries = lines.map((line) => line.split(/\t(.*)/, 2) as [string, string]);
  return new Map(entries.filter(([name]) => !PASSING_UNITS.test(name.split("unit ")[1] ?? "")));
}

/** Only for a path with no link among its parents, which would lead to the machine's files. */
function seenIn(host: TestHost, path: string) {
  return `/proc/${host.machine.pid}/root${path}`;
}

function entryAt(path: string, host: TestHost) {
  const place = seenIn(host, path);
  const stats = lstatSync(place, { throwIfNoEntry: false });
  if (!stats) return undefined;

  const { layers, uppers } = host.machine.disk;
  const isWritten = layers.some(
    ({ point }, index) =>
      point.startsWith(path) ||
      (path.startsWith(point) && existsSync(join(uppers[index]!, path.slice(point.length)))),
  );
  const owner = `${stats.uid}:${stats.gid}`;
  if (stats.isSymbolicLink()) {
    return { type: "link", summary: `a link of ${owner} to ${readlinkSync(place)}`, isWritten };
  }
  const type = stats.isFile() ? "file" : stats.isDirectory() ? "directory" : "special file";
  const mode = (stats.mode & 0o7777).toString(8).padStart(4, "0");
  const names = type === "file" && isWritten && stats.nlink > 1 ? ` with ${stats.nlink} names` : "";
  return { type, summary: `a ${type} ${mode} of ${owner}${names}`, isWritten };
}

function contrastContents(path: string, first: Side, second: Side) {
  const [a, b] = [readFileSync(seenIn(first.host, path)), readFileSync(seenIn(second.host, path))];
  if (a.equals(b)) return [];
  if (a.includes(0) || b.includes(0)) return [`${path}: the binary contents differ`];
  const patch = createPatch(path, a.toString("latin1"), b.toString("latin1"), "", "", {
    context: 2,
  });
  const hunks = patch.slice(patch.indexOf("@@"), 4000);
  return [`${path}: from ${first.name} to ${second.name}\n${hunks}`];
}
