import { ClusterVariable } from "../../apis/kinds/cluster-variable.ts";
import { Node } from "../../apis/kinds/node.ts";
import { Secret } from "../../apis/kinds/secret.ts";
import { TaskBook } from "../../apis/kinds/task-book.ts";
import { Variable } from "../../apis/kinds/variable.ts";
import { Problem } from "../../apis/problem.ts";
import { decodeMap, decodeValue } from "../../apis/values/codec.ts";
import type { BookInView, Explanation, View } from "../../apis/variables/definitions.ts";
import { explain } from "../../apis/variables/explain.ts";
import { outOfBounds } from "../access/territory.ts";
import type { Answers } from "../agent/engine-messages.ts";
import type { EngineThread } from "../agent/engine-thread.ts";
import { missingNamespace, notFound } from "../objects/admission.ts";
import { objectOf, parseRecord, type ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { targetsOf } from "./jobs.ts";
import { boundIn, NamespaceInputs, pinBook, withoutSteps } from "./pins.ts";
import type { Questions } from "./questions.ts";
import { roleFilesOf, withRoleValues } from "./role-values.ts";

interface Request {
  variable: string;
  node: string;
  namespace: string;
  /** Empty for whichever has most to do with the variable. */
  taskBook: string;
}

export async function explainVariable(
  state: State,
  { questions, checker }: { questions: Questions; checker: EngineThread },
  request: Request,
  signal: AbortSignal,
): Promise<Explanation> {
  const { world } = state;
  const { namespace } = request;
  const absence = missingNamespace(world, namespace);
  if (absence) throw absence;
  const trespass = outOfBounds(world, namespace, request.node);
  if (trespass) throw new Problem(trespass);
  const node = world.fleet.nodes.find(({ name }) => name === request.node);
  if (!node)
    throw notFound({ kind: Node.name, namespace: "", name: request.node }, world.list(Node));

  const asObject = ({ kind, metadata, body }: ObjectRecord): ReturnType<typeof objectOf> =>
    objectOf(kind, metadata.name, body, metadata.namespace);
  const records = new Map<BookInView | undefined, ObjectRecord>();
  const taskBooks: BookInView[] = [];
  for (const record of taskBooksFor(state, request)) {
    const book = {
      object: asObject(record),
      overrides: decodeMap(record.body.overrides ?? ""),
      roles: await roleFilesOf(pinBook(record), state.blobs, checker),
    };
    records.set(book, record);
    taskBooks.push(book);
  }
  const view: View = {
    node,
    namespace,
    taskBooks,
    fleet: world.fleetOf(namespace),
    variables: [...world.list(Variable, namespace), ...world.list(ClusterVariable)].map(asObject),
    bound: boundIn(world, namespace),
  };

  const inputs = JSON.stringify(NamespaceInputs.of(world, namespace).visibleTo(node.name));
  return explain(request.variable, view, async (path, chosen) => {
    const record = records.get(chosen);
    const bare = withoutSteps(record ? pinBook(record) : { namespace, name: "", spec: "" });
    const inquiry = {
      run: "explain",
      isPlan: true,
      book: withRoleValues(bare, chosen?.roles ?? []),
      inputs,
      names: [path],
      needsSecrets: world.list(Secret, namespace).length > 0,
    };
    const answer = await questions.ask(node.name, { kind: "inquiry", ...inquiry }, signal);
    const [outcome] = parseRecord<Answers["inquiry"]>(answer).outcomes;
    return outcome && "value" in outcome ? { value: decodeValue(outcome.value) } : { ...outcome };
  });
}

/** Those that target the node, with any that read the variable there first. */
function taskBooksFor({ world, cache }: State, request: Request): ObjectRecord[] {
  const { namespace, node, taskBook: name } = request;
  const all = world.list(TaskBook, namespace);
  const targeting = all.filter((record) => targetsOf(world, record).includes(node));
  if (name === "") {
    const read = `var:${request.variable.replace(/\..*/, "")}` as const;
    const hasRead = ({ metadata }: ObjectRecord): number =>
      Number(
        cache.applied.get(`${namespace}/${metadata.name}/${node}`)?.reads.includes(read) ?? false,
      );
    return targeting.sort((a, b) => hasRead(b) - hasRead(a));
  }

  const named = world.find(TaskBook, namespace, name);
  if (!named) throw notFound({ kind: TaskBook.name, namespace, name }, all);
  if (targeting.includes(named)) return [named];
  const message = `TaskBook "${name}" does not target ${node}`;
  throw new Problem({ code: "InvalidValue", message, remedy: "Name another node, or TaskBook." });
}
