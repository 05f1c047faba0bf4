/** What the daemon's parts need of a logger. pino's fits. */
export type Log = Record<"debug" | "info" | "warn" | "error", LogMethod>;

type LogMethod = (fields: object, message: string) => void;
