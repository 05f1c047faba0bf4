import { colors } from "./terminal.ts";

const PAINTS: [words: string, paint: (text: string) => string][] = [
  [
    "alive passing succeeded converged created armed scheduled synced connected serving",
    colors.green,
  ],
  ["up healthy", colors.green],
  ["provisioning destroying unexpected", colors.yellow],
  ["unhealthy missing absent", colors.red],
  ["changed configured suspect unknown waiting drifted owed orphan", colors.yellow],
  [
    "heldoff untouched paused suspended awaitingapproval partial building deploying overlapping",
    colors.yellow,
  ],
  ["failed failing broken dead unreachable deleted contested conflict", colors.red],
  ["blocked cancelled halted tripped missingtaskbook exhausted lacking porttaken", colors.red],
  ["nocredentials fetchfailed refnotfound unsigned invalid includefailed", colors.red],
  ["deployfailed buildfailed noroom nocertificate", colors.red],
  ["unchanged skipped pending left down", colors.dim],
];

/** A status has the same colour wherever it is shown. */
export function paintStatus(status: string): string {
  const first = /^\w+/.exec(status)?.[0].toLowerCase() ?? "";
  const [, paint] = PAINTS.find(([words]) => words.split(" ").includes(first)) ?? [];
  return paint ? paint(status) : status;
}
