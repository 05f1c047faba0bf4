import { useEffect, useState } from "preact/hooks";
import { deadline, type Failure } from "./http.ts";
import { pause, persevere } from "./persevere.ts";
import { ask } from "./session.ts";

/** Changes that come in a flood are drawn together. */
const DRAW_EVERY_MS = 100;

/** With neither, it is loading. A value stays through a failure that may pass. */
export interface Remote<Value> {
  value?: Value;
  failure?: Failure;
}

/** `publish` takes what makes the value, which is called only when that is to be drawn. */
export type Source<Value> = (
  publish: (snapshot: () => Value) => void,
  signal: AbortSignal,
) => Promise<void>;

/** Starts afresh when the key changes, and does nothing without one. */
export function useRemote<Value>(key: string | undefined, source: Source<Value>): Remote<Value> {
  const [state, setState] = useState<Remote<Value> & { key?: string }>({});
  useEffect(() => {
    if (key === undefined) return undefined;
    let timer: ReturnType<typeof setTimeout> | undefined;
    let pending: (() => Value) | undefined;
    const draw = (): void => {
      timer = pending && setTimeout(draw, DRAW_EVERY_MS);
      if (pending) setState({ key, value: pending() });
      pending = undefined;
    };
    const stop = persevere({
      attempt: (signal, succeed) =>
        source((snapshot) => {
          if (signal.aborted) return;
          succeed();
          pending = snapshot;
          if (timer === undefined) draw();
        }, signal),
      onFailure: (failure) => {
        if (!failure.isPassing) pending = undefined;
        setState((old) =>
          failure.isPassing && old.key === key ? { ...old, failure } : { key, failure },
        );
      },
    });
    return () => {
      stop();
      clearTimeout(timer);
    };
  }, [key]);
  return state.key === key ? state : {};
}

/** The JSON at a path, once or again and again. Another `round` asks anew. */
export function useAnswer<Value>(
  path: string | undefined,
  { everyMs, round = "" }: { everyMs?: number; round?: string | number } = {},
): Remote<Value> {
  return useRemote<Value>(path && `${round} ${path}`, async (publish, signal) => {
    do {
      const response = await ask(path ?? "", AbortSignal.any([signal, deadline()]));
      const value = (await response.json()) as Value;
      publish(() => value);
      if (everyMs !== undefined) await pause(everyMs, signal);
    } while (everyMs !== undefined && !signal.aborted);
  });
}

/** Keeps the last value on show while the next is loading. */
export function useSteady<Value>(remote: Remote<Value>): Remote<Value> {
  const [last] = useState<{ remote: Remote<Value> }>({ remote });
  if (remote.value !== undefined || remote.failure) last.remote = remote;
  return last.remote;
}
