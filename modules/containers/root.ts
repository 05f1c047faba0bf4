// The root of a container that has no image: the host's programs, and nothing else of the host.
import { chmodSync, existsSync, lstatSync, mkdirSync, readdirSync, readlinkSync } from "node:fs";
import { symlinkSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { Problem } from "../../apis/problem.ts";
import { mountsBelow } from "../mounts/table.ts";
import type { Identity, Mount } from "./settings.ts";

const PROGRAM_FOLDERS = /^(usr|bin|sbin|lib\w*|opt)$/;

/** In /etc. Certificates are named folder by folder, because private keys are kept beside them. */
const HARMLESS = [
  ...["ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "ca-certificates", "crypto-policies"],
  ...["pki/ca-trust", "pki/tls/certs", "pki/tls/cert.pem", "pki/tls/openssl.cnf"],
  ...["alternatives", "ld.so.cache", "ld.so.conf", "ld.so.conf.d", "localtime", "os-release"],
  ...["nsswitch.conf", "hosts", "resolv.conf", "protocols", "services", "mime.types"],
];

export function makeRoot(root: string, user: Identity): void {
  makeOpenFolder(root);
  makeOpenFolder(join(root, "etc"));
  writeAccounts(root, user);
  for (const path of programFolders().filter(isLinkIntoUsr)) {
    symlinkSync(readlinkSync(path), join(root, path));
  }
}

/** What is shown of the host, and then the container's own mounts. */
export function mountsWith(own: Mount[]): Mount[] {
  // Each is bound by itself, since older kernels leave the inner ones of a recursive bind writable.
  const folders = programFolders().filter((path) => !isLinkIntoUsr(path));
  const shown = [
    ...folders.flatMap((path) => [path, ...mountsBelow(path)]),
    ...HARMLESS.map((name) => `/etc/${name}`),
  ]
    .filter((path) => existsSync(path) && !own.some(({ target }) => isWithin(target, path)))
    .map((path) => ({ source: path, target: path, writable: false }));
  return [...shown, ...own];
}

/** crun would make the missing place, in a folder of the host's that is meant to be read-only. */
export function refuseMissingPlaces(own: Mount[]): void {
  const all = mountsWith(own);
  const tops = programFolders().map((path) => ({ source: path, target: path, writable: false }));
  for (const mount of own) {
    const earlier = [...tops, ...all.slice(0, all.indexOf(mount))];
    const outer = earlier.findLast(({ target }) => isWithin(target, mount.target));
    if (!outer || outer.writable) continue;
    const place = join(outer.source, relative(outer.target, mount.target));
    if (existsSync(place)) continue;
    throw new Problem({
      code: "NotFound",
      message: `there is no ${mount.target} to mount on, and ${outer.target} is read-only`,
      remedy: `Make ${place} in an earlier step, or choose another "target".`,
    });
  }
}

export function isWithin(folder: string, path: string): boolean {
  return `${path}/`.startsWith(`${folder}/`);
}

function programFolders(): string[] {
  return readdirSync("/").flatMap((name) => (PROGRAM_FOLDERS.test(name) ? `/${name}` : []));
}

function isLinkIntoUsr(path: string): boolean {
  return lstatSync(path).isSymbolicLink() && /^\/?usr\//.test(readlinkSync(path));
}

function writeAccounts(root: string, user: Identity): void {
  const users = user.uid === 0 ? [user] : [{ name: "root", uid: 0, gid: 0 }, user];
  const files = {
    passwd: users.map(({ name, uid, gid }) => `${name}:x:${uid}:${gid}::/tmp:/bin/sh\n`),
    group: users.map(({ name, gid }) => `${name}:x:${gid}:\n`),
  };
  for (const [name, lines] of Object.entries(files)) {
    writeFileSync(join(root, "etc", name), lines.join(""));
    chmodSync(join(root, "etc", name), 0o644);
  }
}

/** Whatever tend's umask is. */
function makeOpenFolder(path: string): void {
  mkdirSync(path);
  chmodSync(path, 0o755);
}
