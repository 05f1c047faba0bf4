import { readFileSync } from "node:fs";
import { basename, dirname, join, resolve, sep } from "node:path";
import { parseDocument, stringify } from "yaml";
import type { ClientCredentials, Credentials } from "../apis/identity.ts";
import { decodeText } from "../apis/manifests/text.ts";
import { writePrivateFile } from "../apis/private-file.ts";
import { isPem } from "./config.ts";

/** Writes an administrator's config, with its certificates in a folder beside it. */
export function writeConfig(path: string, endpoints: string[], credentials: Credentials): void {
  const folder = `${basename(path).replace(/\.ya?ml$/, "")}.pki`;
  const files = { ca: "ca.crt", cert: "admin.crt", key: "admin.key" };
  const lines = [`endpoints: ${JSON.stringify(endpoints)}`];
  for (const [field, file] of Object.entries(files) as [keyof Credentials, string][]) {
    writePrivateFile(join(dirname(path), folder, file), credentials[field]);
    lines.push(`${field}: ${JSON.stringify(join(folder, file))}`);
  }
  writePrivateFile(path, `${lines.join("\n")}\n`);
}

/** A config that needs no other file, to hand to someone. */
export function wholeConfig(
  endpoints: readonly string[],
  credentials: ClientCredentials,
  namespace?: string,
): string {
  return stringify({ endpoints, namespace, ...credentials }, { lineWidth: 0, compat: "yaml-1.1" });
}

/** Each goes where the config has the old one. The key stays, so no crash can part the two. */
export function storeRenewal(path: string, renewed: Pick<ClientCredentials, "ca" | "cert">): void {
  const config = parseDocument(decodeText(readFileSync(path), path));
  let isEdited = false;
  for (const field of ["ca", "cert"] as const) {
    const pem = renewed[field];
    if (pem === undefined) continue;
    const written = String(config.get(field));
    const file = resolve(dirname(path), written);
    // A file elsewhere may be another program's too.
    if (isPem(written) || !file.startsWith(resolve(dirname(path)) + sep)) {
      config.set(field, pem);
      isEdited = true;
    } else writePrivateFile(file, pem);
  }
  if (isEdited) writePrivateFile(path, config.toString({ lineWidth: 0 }));
}
