import { formatDuration } from "../../apis/schema/units.ts";

/** In its largest unit alone: `5m`, `2d`. */
export function ageOf(time: string | undefined): string {
  const seconds = Math.floor((Date.now() - Date.parse(time ?? "")) / 1000);
  return /^\d+[a-z]/.exec(formatDuration(Math.max(0, seconds) * 1000))?.[0] ?? "-";
}

/** In its two largest units: `1.2s`, `3m20s`, `2h5m`. Without an end, until now. */
export function timeBetween(start: string | undefined, end = new Date().toISOString()): string {
  const milliseconds = Math.max(0, Date.parse(end) - Date.parse(start ?? ""));
  if (Number.isNaN(milliseconds)) return "-";
  if (milliseconds < 1000) return `${milliseconds}ms`;
  if (milliseconds < 59_950) return `${(milliseconds / 1000).toFixed(1)}s`;
  const step = milliseconds < 3_600_000 ? 1000 : 60_000;
  const rounded = formatDuration(Math.round(milliseconds / step) * step);
  return /^(\d+[a-z]){1,2}/.exec(rounded)?.[0] ?? rounded;
}

export function timeLeft(until: string): string {
  return timeBetween(new Date().toISOString(), until);
}

/** `5m ago`, or `in 2h5m`. */
export function fromNow(time: string | undefined): string {
  if (time === undefined) return "-";
  return Date.parse(time) > Date.now() ? `in ${timeLeft(time)}` : `${ageOf(time)} ago`;
}
