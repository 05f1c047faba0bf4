import { colors } from "./terminal.ts";

const PAINTS: [RegExp, (text: string) => string][] = [
  [/^(alive|passing|succeeded|converged|created|synced)\b/i, colors.green],
  [
    /^(changed|configured|suspect|unknown|waiting|drifted|owed|orphan|heldoff|untouched|paused|suspended|awaitingApproval)\b/i,
    colors.yellow,
  ],
  [
    /^(failed|failing|broken|dead|unreachable|deleted|contested|conflict|blocked|cancelled|halted)\b/i,
    colors.red,
  ],
  [/^(noCredentials|fetchFailed|refNotFound|unsigned|invalid|includeFailed)\b/i, colors.red],
  [/^(unchanged|skipped|pending|left)\b/i, colors.dim],
];

/** A status has the same colour wherever it is shown. */
export function paintStatus(word: string): string {
  const [, paint] = PAINTS.find(([pattern]) => pattern.test(word)) ?? [];
  return paint ? paint(word) : word;
}
