const MILLISECONDS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 } as const;
const DURATION = /^(?:\d+(?:\.\d+)?(?:ms|[dhms]))+$/;
const DURATION_PART = /([\d.]+)(ms|[dhms])/g;
/** Longer than any that makes sense, and short enough for the pattern's stack. */
const MAX_DURATION_LENGTH = 100;

/** Reads `500ms`, `30s`, `1h30m` or `7d` as milliseconds. */
export function parseDuration(text: string): number | undefined {
  if (text.length > MAX_DURATION_LENGTH || !DURATION.test(text)) return undefined;
  let total = 0;
  for (const [, amount, unit] of text.matchAll(DURATION_PART)) {
    total += Number(amount) * MILLISECONDS[unit as keyof typeof MILLISECONDS];
  }
  return Number.isSafeInteger(Math.round(total)) ? Math.round(total) : undefined;
}

export function formatDuration(milliseconds: number): string {
  let text = "";
  let rest = Math.round(milliseconds);
  for (const [unit, size] of Object.entries(MILLISECONDS)) {
    if (rest >= size) text += `${Math.floor(rest / size)}${unit}`;
    rest %= size;
  }
  return text || "0s";
}

const BYTES = { Ti: 2 ** 40, Gi: 2 ** 30, Mi: 2 ** 20, Ki: 2 ** 10, "": 1 } as const;

/** Reads `512`, `128Mi` or `1.5Gi` as bytes. */
export function parseSize(text: string): number | undefined {
  const [, amount, unit = ""] = /^(\d{1,16}(?:\.\d{1,9})?)([KMGT]i)?$/.exec(text) ?? [];
  const bytes = Math.round(Number(amount) * BYTES[unit as keyof typeof BYTES]);
  return Number.isSafeInteger(bytes) ? bytes : undefined;
}

export function formatSize(bytes: number): string {
  const fitting = Object.entries(BYTES).find(([, size]) => bytes >= size && bytes % size === 0);
  const [unit, size] = fitting ?? ["", 1];
  return `${bytes / size}${unit}`;
}
