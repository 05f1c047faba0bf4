// `tend check` on the examples.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { loadManifests } from "../../../apis/manifests/load.ts";
import { examine } from "../../../cli/manifests.ts";
import { MODULES } from "../../../modules/index.ts";
import { words } from "../damage.ts";
import type { Dice } from "../dice.ts";
import { damageFile, filesIn, inFolder, ROOT } from "../files.ts";
import { assertHelpful } from "../oracles.ts";
import type { Input } from "../target.ts";

const EXAMPLES = readdirSync(join(ROOT, "examples"), { withFileTypes: true })
  .filter((entry) => entry.isDirectory())
  .map(({ name }) => filesIn(`examples/${name}`));
const VOCABULARY = [
  ...MODULES.names(),
  ...words(`when loop vars register notify tags include role steps rescue always until retries once
    handlers parameters target selector rollout timeout listen labels namespace files status`),
];

export function draw(dice: Dice): Input {
  const files = dice.pick(EXAMPLES);
  const [path, text] = dice.pick(
    Object.entries(files).filter(([it]) => /\.(yaml|j2)$|^modules/.test(it)),
  );
  return { ...files, [path]: damageFile(dice, path, text, VOCABULARY) };
}

export function check(files: Input) {
  return inFolder(files, async (folder) => {
    const manifests = await loadManifests([folder]);
    const { problems } = await examine(manifests, { hasCluster: false });
    for (const problem of problems) {
      assertHelpful(problem, { isOfFile: !problem.message.startsWith("found no objects") });
    }
    return problems.length === 0;
  });
}
