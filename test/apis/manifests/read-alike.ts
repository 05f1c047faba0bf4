import assert from "node:assert/strict";
import { withPlainLines } from "../../../apis/manifests/text.ts";
import { readOrdinaryYaml } from "../../../apis/manifests/yaml-ordinary.ts";
import { readAnyYaml } from "../../../apis/manifests/yaml.ts";
import { encodeValue } from "../../../apis/values/codec.ts";

/** Fails if the library reads the text in any other way. Says whether the ordinary reader took it. */
export function isReadAlike(text: string) {
  const documents = readOrdinaryYaml(withPlainLines(text), "f");
  if (!documents) return false;
  // Maps compare equal in any order, but their encodings do not.
  const [ours, theirs] = [{ documents, problems: [] }, readAnyYaml(text, "f")].map((read) => ({
    ...read,
    encoded: read.documents.map(({ value }) => encodeValue(value)),
  }));
  assert.deepEqual(ours, theirs);
  return true;
}
