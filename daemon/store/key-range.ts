/** No UTF-8 text holds this byte, so it sorts after every continuation of a prefix. */
const AFTER_ALL_TEXT = Buffer.of(0xff);

/** The keys from `start` up to, but without, `end`. */
export interface KeyRange {
  start: Buffer;
  end: Buffer;
}

export function rangeOf(prefix: string): KeyRange {
  const start = Buffer.from(prefix);
  return { start, end: Buffer.concat([start, AFTER_ALL_TEXT]) };
}
