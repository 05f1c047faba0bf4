// Templates are rendered synchronously, but some of what they read takes time to find out: a costly
// fact, a computed value, another node's facts. Such a read interrupts the rendering, which changes
// nothing and so can start again once the answer is in.

/** Thrown by a read whose answer is on its way. It is no Problem, so `default` does not hide it. */
export class NotYet extends Error {
  readonly ready: Promise<unknown>;

  constructor(ready: Promise<unknown>) {
    super("a value was read outside whenReady before it was there");
    this.ready = ready;
  }
}

/** Does `work` as often as it is interrupted. It must change nothing before its last read. */
export async function whenReady<Result>(work: () => Result | Promise<Result>): Promise<Result> {
  for (;;) {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof NotYet)) throw error;
      await error.ready;
    }
  }
}

/**
 * A reader whose first call starts `find`, which must have a deadline. It throws NotYet until that
 * has ended, and from then on gives what it returned or threw.
 */
export function onDemand<Result>(find: () => Promise<Result>): () => Result {
  let finding: Promise<void> | undefined;
  let outcome: { result: Result } | { error: unknown } | undefined;
  return () => {
    finding ??= find().then(
      (result) => void (outcome = { result }),
      (error: unknown) => void (outcome = { error }),
    );
    if (!outcome) throw new NotYet(finding);
    if ("error" in outcome) throw outcome.error;
    return outcome.result;
  };
}
