// The fields by which a step involves other nodes, and what they may be combined with.
import type { ProblemData } from "../../apis/problem.ts";
import { AS_QUERY } from "./computed.ts";
import { hasLookalike } from "./identity.ts";
import type { Library } from "./library.ts";
import { stepsOf, type Script, type Step } from "./model.ts";
import type { Problems } from "./problems.ts";

const COORDINATING = ["serial", "barrier", "once"];

/** A node in such a step would wait at the barrier for others that are kept out of it. */
export const CONFINED_BARRIER: ProblemData = {
  code: "InvalidValue",
  message: 'a barrier inside a "serial" or "once" group could never be passed',
  remedy: 'Put "barrier" on the group itself, or on a step outside it.',
};

export function checkBarriers(scripts: Script[], library: Library, problems: Problems): void {
  for (const outer of scripts.flatMap((script) => [...stepsOf(script)])) {
    if (!outer.once && !outer.isSerial) continue;
    for (const inner of library.stepsWithin([outer])) {
      if (inner === outer || !inner.isBarrier) continue;
      problems.add({ ...CONFINED_BARRIER, at: inner.written.get("barrier")?.keyAt });
    }
  }
}

/** Steps that are told apart only by their order would get each other's results after an edit. */
export function checkKeptResults(scripts: Script[], library: Library, problems: Problems): void {
  for (const step of scripts.flatMap((script) => [...stepsOf(script)])) {
    if (!hasLookalike(step)) continue;
    if (![...library.stepsWithin([step])].some(({ once }) => once === "cluster")) continue;
    problems.add({
      code: "InvalidValue",
      at: step.at,
      message: 'this step looks like an earlier one, so "once: cluster" could mix up their results',
      remedy: 'Give the newer of the two a "name" of its own.',
    });
  }
}

/** They are tried again and again, so they must be harmless, and each node's own affair. */
export function checkVerification(steps: Step[], library: Library, problems: Problems): void {
  for (const step of library.stepsWithin(steps)) {
    const { written, at } = step;
    const field = [...COORDINATING, "notify"].find((name) => written.get(name)?.value);
    if (field !== undefined) {
      const message = `a step of "verify" cannot have "${field}"`;
      const keyAt = written.get(field)?.keyAt;
      problems.add({ code: "InvalidValue", at: keyAt, message, remedy: "Remove it." });
    }
    if (onlyLooks(step)) continue;
    problems.add({
      code: "InvalidValue",
      at,
      message: 'a step of "verify" may only read',
      remedy: 'Use a query such as "http", or a command such as "systemctl is-active web".',
    });
  }
}

function onlyLooks({ body }: Step): boolean {
  if (body.type !== "module") return body.type !== "flushHandlers";
  const { module, parameters } = body;
  return module.type === "action" && module.isQuery({ ...parameters.literal, ...AS_QUERY });
}
