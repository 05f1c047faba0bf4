// The root of a container that has no image: the host's programs, and nothing else of the host.
import { chmodSync, existsSync, lstatSync, mkdirSync, readdirSync, readlinkSync } from "node:fs";
import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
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

/** Makes the folder, and gives what is to be mounted in it. */
export function makeRoot(root: string, user: Identity): Mount[] {
  makeOpenFolder(root);
  makeOpenFolder(join(root, "etc"));
  writeAccounts(root, user);

  const tops = readdirSync("/").flatMap((name) => (PROGRAM_FOLDERS.test(name) ? `/${name}` : []));
  const links = tops.filter((path) => lstatSync(path).isSymbolicLink() && isWithinUsr(path));
  for (const path of links) symlinkSync(readlinkSync(path), join(root, path));

  // Each is bound by itself, since older kernels leave the inner ones of a recursive bind writable.
  const folders = tops.filter((path) => !links.includes(path));
  const shown = [
    ...folders.flatMap((path) => [path, ...mountsBelow(path)]),
    ...HARMLESS.map((name) => `/etc/${name}`),
  ];
  return shown
    .filter((path) => existsSync(path))
    .map((path) => ({ source: path, target: path, writable: false }));
}

function isWithinUsr(link: string): boolean {
  return /^\/?usr\//.test(readlinkSync(link));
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
