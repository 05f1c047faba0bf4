// Reading YAML and JSON without loss, and printing it again.
import assert from "node:assert/strict";
import { printYaml } from "../../../apis/manifests/print-yaml.ts";
import { readYaml, readYamlFile } from "../../../apis/manifests/yaml.ts";
import { decodeValue, encodeValue } from "../../../apis/values/codec.ts";
import { anyValue } from "../../apis/arbitraries.ts";
import { damageText, words } from "../damage.ts";
import type { Dice } from "../dice.ts";
import { filesIn } from "../files.ts";
import { assertHelpful } from "../oracles.ts";
import type { Input } from "../target.ts";

const SAMPLES = Object.entries(filesIn("examples"))
  .filter(([path]) => path.endsWith(".yaml"))
  .flatMap(([, text]) => text.split("---\n"));
const RARER = `%YAML 1.2\n---\na: &a {b: [1.10, 0644, !!str 2], "c": !unsafe '{{ d }}'}\ne:\n  <<: *a\n  ? f\n  : >-\n    g\n\n    h\n...\n`;
const VOCABULARY = [
  ...["\n", "\n  ", "\n- ", ": ", "- ", "? ", " #", "\n---\n", "\n...\n", "&a ", "*a", "<<: "],
  ...words(`[ ] { } , " ' | |+ >2 ! !! !!int !!binary !!set !unsafe \\x \\u ~ null .inf 0x 1e`),
];

export function draw(dice: Dice): Input {
  const sample = dice.pick([dice.pick(SAMPLES), RARER, printYaml(dice.sample(anyValue))]);
  return { text: damageText(dice, sample, VOCABULARY) };
}

export function check({ text = "" }: Input) {
  const { documents, problems } = readYamlFile(text, "f.yaml");
  for (const problem of problems) assertHelpful(problem);
  for (const { value } of documents) {
    const encoded = encodeValue(value);
    assert.equal(encodeValue(decodeValue(encoded)), encoded);
    assert.equal(encodeValue(readYaml(printYaml(value), "printed.yaml")[0]!.value), encoded);
  }
  return problems.length === 0;
}
