type Unit = [letter: string, seconds: number];

const NUMBERS = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });
const SECOND: Unit = ["s", 1];
const UNITS: Unit[] = [["d", 86_400], ["h", 3600], ["m", 60], SECOND];

export function formatNumber(number: number): string {
  return NUMBERS.format(number);
}

export function counted(count: number, noun: string): string {
  return `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** A Problem's message has no full stop. It may begin with a name, whose case is kept. */
export function sentence(message: string): string {
  const text = message.replace(/^(?=(?:the|there|this|that|it|an?|no) )./, (it) =>
    it.toUpperCase(),
  );
  return /[.?]$/.test(text) ? text : `${text}.`;
}

/** Such as `3m 20s`. */
export function formatSpan(ms: number): string {
  if (ms < 1000) return `${Math.max(0, Math.round(ms))}ms`;
  const seconds = Math.round(ms / 1000);
  const index = UNITS.findIndex(([, size]) => seconds >= size);
  const [[unit, size] = SECOND, [lesser, lesserSize] = SECOND] = UNITS.slice(index);
  const rest = Math.floor((seconds % size) / lesserSize);
  return `${Math.floor(seconds / size)}${unit}${rest > 0 ? ` ${rest}${lesser}` : ""}`;
}

/** Such as `3m`. */
export function formatRoughly(ms: number): string {
  const [unit, size] = UNITS.find(([, seconds]) => ms >= seconds * 1000) ?? SECOND;
  return `${Math.round(ms / 1000 / size)}${unit}`;
}

export function formatClock(time: string | number): string {
  return new Date(time).toTimeString().slice(0, "23:59:59".length);
}

/** Whether each word of the query occurs in one of the texts. */
export function matches(query: string, texts: (string | number | undefined)[]): boolean {
  if (query === "") return true;
  const all = texts.join("\n").toLowerCase();
  return query
    .toLowerCase()
    .split(/\s+/)
    .every((word) => all.includes(word));
}
