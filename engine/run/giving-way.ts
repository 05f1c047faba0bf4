// A run in the background lets others have the host while it only waits.
import type { Single } from "../compile/model.ts";
import type { RunState } from "./state.ts";
import type { Turn } from "./turn.ts";

/** A quick command is not worth letting another run in. */
const GIVES_WAY_AFTER_MS = 500;

/**
 * From its first change to a resource a run keeps the host, so that two never interleave on one. The
 * step has been journalled by the time that the run waits to come back.
 */
export async function givingWay<Result>(
  { options: { background }, journal, clock }: RunState,
  { step: { body } }: Turn<Single>,
  work: () => Promise<Result>,
): Promise<Result> {
  const isAction = body.type === "module" && body.module.type === "action";
  if (!background || !isAction || journal.hasMoved) return work();

  const stage = { hasGivenWay: false };
  const timer = setTimeout(() => {
    stage.hasGivenWay = true;
    background.giveWay();
  }, GIVES_WAY_AFTER_MS);
  try {
    return await work();
  } finally {
    clearTimeout(timer);
    if (stage.hasGivenWay) await clock.waitFor(() => background.comeBack());
  }
}
