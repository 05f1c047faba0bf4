import { Node } from "../../apis/kinds/node.ts";
import { TaskBook } from "../../apis/kinds/task-book.ts";
import type { ProblemData } from "../../apis/problem.ts";
import type { Cache } from "../state/cache.ts";
import { objectId } from "../state/records.ts";

export function pauseOfNode(cache: Cache, node: string): ProblemData | undefined {
  return pauseOf(cache, objectId({ kind: Node.name, namespace: "", name: node }), "node", node);
}

/** It goes by `namespace/name`. */
export function pauseOfBook(cache: Cache, taskBook: string): ProblemData | undefined {
  const name = taskBook.slice(taskBook.indexOf("/") + 1);
  return pauseOf(cache, `${TaskBook.name}/${taskBook}`, "taskbook", name);
}

function pauseOf(cache: Cache, id: string, kind: string, name: string): ProblemData | undefined {
  const pause = cache.pauses.get(id);
  return (
    pause && {
      code: "Paused",
      message: `${pause.by} has paused ${name} until ${pause.until}: ${pause.reason}`,
      remedy: `"tend resume ${kind} ${name}" ends that. Continuous TaskBooks then catch up.`,
    }
  );
}
