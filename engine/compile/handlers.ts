import { HANDLER_FIELDS } from "../../apis/kinds/control-steps.ts";
import type { ProblemData } from "../../apis/problem.ts";
import type { Sourced } from "../../apis/values/source.ts";
import { isMap, textOf } from "../../apis/values/value.ts";
import type { Signature } from "../module/module.ts";
import { regrouped, type Compilation } from "./compilation.ts";
import { namesIn } from "./handler-names.ts";
import { allSteps, type Handler } from "./model.ts";
import { Parameters } from "./parameters.ts";
import type { Problems } from "./problems.ts";

const LISTEN: Signature = { name: "handler", parameters: HANDLER_FIELDS };

export function compileHandlers(list: Sourced | undefined, compilation: Compilation): Handler[] {
  const { problems, names } = compilation;
  const earlier = new Set<string>();
  return (list?.items() ?? []).flatMap((written) => {
    const name = nameHandler(written, earlier, problems);
    if (name !== undefined) names.handlers.add(name);
    const topics = namesIn(written.get("listen")).map((topic) => topic.name);
    for (const topic of topics) names.topics.add(topic);
    for (const notified of namesIn(written.get("notify"))) {
      const isLate = earlier.has(notified.name);
      if (isLate) problems.add({ ...handlerOutOfOrder(notified.name), at: notified.at });
    }

    const step = compilation.compileStep(written, Object.keys(HANDLER_FIELDS));
    for (const { body, at } of allSteps(step ? [step] : [])) {
      if (body.type === "flushHandlers") problems.add({ ...misplacedFlush("handler"), at });
    }
    const own = written.entries().filter(([key]) => Object.hasOwn(HANDLER_FIELDS, key));
    const listen = new Parameters(LISTEN, regrouped(own, written), problems);
    return name === undefined || !step ? [] : [{ name, topics, step, listen }];
  });
}

/** One that only listens goes by its topics. */
function nameHandler(written: Sourced, names: Set<string>, problems: Problems): string | undefined {
  const name = textOf(written.get("name")?.value);
  const topics = namesIn(written.get("listen")).map((topic) => topic.name);
  const isNamed = name !== undefined && !names.has(name);
  if (isNamed || (name === undefined && topics.length > 0)) {
    const own = name ?? `handler ${names.size + 1}, for ${topics.join(", ")}`;
    names.add(own);
    return own;
  }
  if (!isMap(written.value)) return undefined;
  problems.add({
    code: "InvalidValue",
    at: written.closest(["name"]).at,
    message: name === undefined ? "this handler has no name" : `two handlers are named "${name}"`,
    remedy: 'Give each handler a "name" of its own, for steps to notify.',
  });
  return undefined;
}

export function handlerOutOfOrder(name: string): ProblemData {
  return {
    code: "InvalidValue",
    message: `handlers run once and in order, so it is too late here to notify "${name}"`,
    remedy: "Define that handler below the one that notifies it.",
  };
}

export function misplacedFlush(within: "handler" | "validate"): ProblemData {
  const where = within === "handler" ? "by a handler" : 'before their group\'s "validate"';
  const message = `handlers cannot be flushed ${where}`;
  return { code: "InvalidValue", message, remedy: "Move this step further out." };
}
