import { createParser } from "eventsource-parser";
import { failureIn } from "./http.ts";
import { ask } from "./session.ts";

/** A peer sends a comment every ten seconds, so one that is quiet for longer is frozen or cut off. */
const SILENCE_MS = 25_000;

/** Reads server-sent events to their end. `EventSource` cannot send a token. */
export async function readEvents(
  path: string,
  signal: AbortSignal,
  onData: (data: unknown) => void,
): Promise<void> {
  const parser = createParser({
    onEvent({ event, data }) {
      // Asking again shows whether the problem is there to stay.
      if (event === "problem") throw failureIn(503, JSON.parse(data) as object);
      onData(JSON.parse(data));
    },
  });
  const ended = new AbortController();
  const giveUpLater = (): ReturnType<typeof setTimeout> =>
    setTimeout(() => ended.abort(), SILENCE_MS);
  let timer = giveUpLater();
  try {
    const { body } = await ask(path, AbortSignal.any([signal, ended.signal]));
    const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
    for (let read = await reader?.read(); read?.done === false; read = await reader?.read()) {
      clearTimeout(timer);
      timer = giveUpLater();
      parser.feed(read.value);
    }
  } finally {
    clearTimeout(timer);
    ended.abort();
  }
}
