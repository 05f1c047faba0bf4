import type { Log } from "../../log.ts";

const REPEAT_AFTER_MS = 30_000;
const MAX_REMEMBERED = 200;
/** etcd warns of these at every healthy start. */
const HARMLESS = /^(simple token is not|established TCP streaming)/;

/** Passes on what etcd logs. While a peer is down it repeats itself many times a second. */
export class MemberLog {
  private readonly log: Log;
  private readonly passedAt = new Map<string, number>();

  constructor(log: Log) {
    this.log = log;
  }

  pass(line: string): void {
    const { level, msg, error } = fieldsOf(line);
    const message = typeof msg === "string" ? msg : line;
    if (level === "info" || level === "debug" || HARMLESS.test(message)) return;
    if (this.isRepeat(message)) return;

    // Other fields are left out, as they can quote requests.
    const severity = level === "warn" || level === undefined ? "warn" : "error";
    this.log[severity]({ reason: error }, `etcd: ${message}`);
  }

  private isRepeat(message: string): boolean {
    const now = performance.now();
    if (now - (this.passedAt.get(message) ?? -Infinity) < REPEAT_AFTER_MS) return true;
    if (this.passedAt.size >= MAX_REMEMBERED) this.passedAt.clear();
    this.passedAt.set(message, now);
    return false;
  }
}

/** Start-up errors and panics come as plain text. */
function fieldsOf(line: string): Record<string, unknown> {
  try {
    return { ...(JSON.parse(line) as object) };
  } catch {
    return {};
  }
}
