export const MiB = 1024 * 1024;

/** Past these, input is refused by name. The manual lists them. */
export const LIMITS = {
  manifestBytes: 16 * MiB,
  nestingDepth: 100,
  expandedValues: 1_000_000,
  includeDepth: 50,
  stepsInRun: 1_000_000,
  taskBookFileBytes: 64 * MiB,
  renderedBytes: 64 * MiB,
  renderSteps: 10_000_000,
  capturedOutputBytes: 16 * MiB,
  messageBytes: 128 * MiB,
  /** What one Run of a Resource may hand on. */
  outputBytes: 256 * 1024,
} as const;

/** A check stops reporting after this many, as nobody reads further. */
export const MAX_PROBLEMS_REPORTED = 100;

/** A node tries again at least this often to make an object ready, and `apply` counts on that. */
export const UNREADY_RETRY_MS = 2000;
