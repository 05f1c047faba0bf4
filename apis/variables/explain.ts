import { chooseTaskBook, definitionsOf, namesIn } from "./definitions.ts";
import type { BookInView, Explanation, View } from "./definitions.ts";
import { RESERVED_NAMES } from "../kinds/step.ts";
import { asProblem, Problem } from "../problem.ts";
import { didYouMean } from "../suggest.ts";
import { encodeValue } from "../values/codec.ts";
import { hasTemplateSyntax, quoted } from "../values/value.ts";

/** Works out a value on the node. */
export type Evaluate = (
  path: string,
  book: BookInView | undefined,
) => Promise<Pick<Explanation, "value" | "problem">>;

/** `path` is a variable, or a part of one such as `db.port` or `facts.kernel`. */
export async function explain(path: string, view: View, evaluate: Evaluate): Promise<Explanation> {
  const [, name] = /^([A-Za-z_]\w*)(?:\.\w+)*$/.exec(path) ?? [];
  if (name === undefined) {
    const remedy = "Give a name such as port, or a part of one such as db.port.";
    throw new Problem({ code: "Usage", message: `${quoted(path)} is not a variable`, remedy });
  }

  const book = chooseTaskBook(name, view.taskBooks);
  const definitions = definitionsOf(name, view, book);
  const { node, namespace } = view;
  if (definitions.length === 0 && !RESERVED_NAMES.includes(name)) {
    const message = `nothing gives ${node.name} a variable "${name}" in the namespace "${namespace}"`;
    const remedy = `${didYouMean(name, namesIn(view))} What steps set or load is not looked at.`;
    throw new Problem({ code: "NotFound", message, remedy });
  }

  const about = {
    variable: path,
    node: node.name,
    namespace,
    taskBook: book?.object.metadata.name,
  };
  const [first, second] = definitions;
  // What is written out needs no node, which may well be down when someone asks.
  const isPlain =
    path === name &&
    first?.standing === "wins" &&
    second?.standing !== "ties" &&
    !first.isComputed &&
    !hasTemplateSyntax(encodeValue(first.value));
  const outcome = isPlain
    ? { value: first.value }
    : await evaluate(path, book).catch((error: unknown) => ({
        problem: asProblem(error).toData(),
      }));
  return { ...about, ...outcome, definitions };
}
