import { BaseSequencer, type TestSpecification } from "vitest/node";

/** Files that take far longer than their size suggests. */
const SLOW = [
  "hosts/bootstrap",
  "hosts/network/network",
  "hosts/restarts",
  "hosts/services",
  "hosts/survival",
  "operations/voters",
  "operations/backup",
  "operations/keys",
  "operations/store",
  "services/deploys",
  "automation/flood",
];

/** On a clean clone Vitest goes by size, and a slow file that starts last leaves a core idle. */
export class SlowestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const rank = ({ moduleId }: TestSpecification) => {
      const index = SLOW.findIndex((name) => moduleId.endsWith(`/test/${name}.test.ts`));
      return index < 0 ? SLOW.length : index;
    };
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}
