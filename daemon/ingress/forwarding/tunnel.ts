import type { Duplex } from "node:stream";
import { ignore } from "../messages.ts";

interface Options {
  lingerMs: number;
  onTraffic(): void;
  onClosed(): void;
}

/** Joins two connections. When one closes, the other has a while to deliver what it still holds. */
export function tunnel(one: Duplex, other: Duplex, options: Options): void {
  let linger: NodeJS.Timeout | undefined;
  const join = (from: Duplex, to: Duplex): void => {
    const onClose = (): void => {
      if (linger) {
        clearTimeout(linger);
        return options.onClosed();
      }
      linger = setTimeout(() => to.destroy(), options.lingerMs);
      to.unpipe(from).end().resume();
    };
    from.on("error", ignore).on("data", () => options.onTraffic());
    from.pipe(to);
    if (from.closed) queueMicrotask(onClose);
    else from.once("close", onClose);
  };
  join(one, other);
  join(other, one);
}
