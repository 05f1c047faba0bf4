// A `.sources` file of one paragraph, whose fields are given as they are to stand.
import type { Host } from "../../engine/module/index.ts";
import { parseMode, type Mode } from "../paths/mode.ts";
import { claimFile, type FacetClaim } from "../system/files.ts";
import { shownUrl } from "../web/url.ts";
import { SOURCES } from "./apt-lines.ts";
import type { FieldValue } from "./fields.ts";
import { checked, fetchKey } from "./keys.ts";

const KEYRINGS = "/etc/apt/keyrings";

export async function claimParagraph(
  { file, mode }: { file: string; mode?: Mode | undefined },
  fields: Map<string, FieldValue> | null,
  host: Host,
): Promise<FacetClaim[]> {
  const path = `${SOURCES}/${file}.sources`;
  const [armoured, binary] = [`${KEYRINGS}/${file}.asc`, `${KEYRINGS}/${file}.gpg`];
  if (!fields) return [path, armoured, binary].flatMap((it) => claimFile(it, null, host));

  const claims: FacetClaim[] = [];
  let text = "";
  for (const [name, given] of fields) {
    let value = typeof given === "boolean" ? (given ? "yes" : "no") : given.join(" ");
    if (name.toLowerCase() === "signed-by" && /^https?:\/\//.test(value)) {
      const key = await fetchKey({ url: value }, host);
      checked(key, shownUrl(value));
      value = key.includes("-----BEGIN") ? armoured : binary;
      claims.push(...claimFile(value, key, host, { mode: parseMode("a+r") }));
    }
    text += `${name}:${value.includes("\n") ? folded(value) : ` ${value}`}\n`;
  }
  return [...claims, ...claimFile(path, text, host, { mode })];
}

/** An empty line would end the paragraph. */
function folded(value: string): string {
  const lines = value.trim().split("\n");
  return lines.map((line) => `\n    ${line.trim() || "."}`).join("");
}
