import { TaskBook } from "../../apis/kinds/task-book.ts";
import { specOf } from "../../apis/manifests/spec.ts";
import { DEFAULT_NAMESPACE, type TendObject } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import { didYouMean } from "../../apis/suggest.ts";
import { Sourced } from "../../apis/values/source.ts";
import { chooseTaskBook, type Explanation } from "../../apis/variables/definitions.ts";
import { explain } from "../../apis/variables/explain.ts";
import { submittedTaskBook } from "../../engine/from-objects.ts";
import { NO_FILES } from "../../engine/job.ts";
import { shownByRoles } from "../../engine/shown-by-roles.ts";
import { MODULES } from "../../modules/index.ts";
import { checkManifests, readManifests } from "../manifests.ts";
import { stateFolder } from "../options.ts";
import { inquireHere } from "./inquiry.ts";
import { LocalInventory } from "./inventory.ts";
import { localSecrets } from "./secrets.ts";
import { ofKind, StandIn } from "./stand-in.ts";

export async function explainHere(
  variable: string,
  paths: string[],
  options: { namespace?: string; taskBook?: string; stateDir?: string; node?: string },
): Promise<Explanation> {
  const { namespace = DEFAULT_NAMESPACE, taskBook: wanted } = options;
  const manifests = await readManifests(paths, options.namespace);
  await checkManifests(manifests, { hasCluster: false });
  const { objects, contents } = manifests;

  const inventory = LocalInventory.of(objects, options.node);
  const runsHere = (book: TendObject): boolean =>
    !inventory || inventory.nodeFor(specOf(TaskBook, book).target) !== undefined;
  const all = ofKind(objects, TaskBook).filter(({ metadata }) => metadata.namespace === namespace);
  const taskBooks = all
    .filter(({ metadata }) => wanted === undefined || metadata.name === wanted)
    .filter((book) => wanted !== undefined || runsHere(book))
    .map((object) => ({
      object,
      overrides: new Map(),
      roles: shownByRoles(submittedTaskBook(object, contents), MODULES),
    }));
  if (wanted !== undefined && taskBooks.length === 0) {
    const remedy = didYouMean(
      wanted,
      all.map(({ metadata }) => metadata.name),
    );
    throw new Problem({ code: "NotFound", message: `there is no TaskBook "${wanted}"`, remedy });
  }

  const book = chooseTaskBook(variable.replace(/\..*/, ""), taskBooks)?.object;
  const standIn = new StandIn(objects, namespace, book && specOf(TaskBook, book).target, inventory);
  const { node, fleet, variables, bound } = standIn;
  const taskBook = book
    ? submittedTaskBook(book, contents)
    : { namespace, name: "", spec: new Sourced(new Map()), files: NO_FILES };
  const folder = options.stateDir ?? stateFolder("local");
  const secrets = (await localSecrets(objects, folder, { isPlan: true })).get(namespace);
  return explain(variable, { node, fleet, namespace, variables, bound, taskBooks }, (path) =>
    inquireHere("explain", taskBook, standIn.inputs(new Map(), secrets), options).valueOf(path),
  );
}
