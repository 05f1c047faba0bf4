// Templates are rendered synchronously, but some of what they read takes time to find out: a costly
// fact, a computed value, another node's facts. Such a read interrupts the rendering, which changes
// nothing and so can start again once the answer is in.

/** Thrown by a read whose answer is on its way. It is no Problem, so `default` does not hide it. */
export class NotYet extends Error {
  private readonly start: () => Promise<unknown>;

  constructor(start: () => Promise<unknown>) {
    super("a value was read outside whenReady before it was there");
    this.start = start;
  }

  /** The work begins only here, so a reader that can do without the answer costs nothing. */
  get ready(): Promise<unknown> {
    return this.start();
  }
}

/** Does `work` as often as it is interrupted. It must change nothing before its last read. */
export function whenReady<Result>(work: () => Result | Promise<Result>): Promise<Result> {
  const again = async (error: unknown): Promise<Result> => {
    if (!(error instanceof NotYet)) throw error;
    await error.ready;
    return whenReady(work);
  };
  // Each step comes here ten times, so the usual case does without an async function.
  try {
    const result = work();
    return result instanceof Promise ? result.catch(again) : Promise.resolve(result);
  } catch (error) {
    return again(error);
  }
}

/**
 * A reader that throws NotYet until `find`, which must have a deadline, has run once and ended.
 * From then on it gives what that returned or threw.
 */
export function onDemand<Result>(find: () => Promise<Result>): () => Result {
  let finding: Promise<void> | undefined;
  let outcome: { result: Result } | { error: unknown } | undefined;
  const start = (): Promise<void> =>
    (finding ??= find().then(
      (result) => void (outcome = { result }),
      (error: unknown) => void (outcome = { error }),
    ));
  return () => {
    if (!outcome) throw new NotYet(start);
    if ("error" in outcome) throw outcome.error;
    return outcome.result;
  };
}
