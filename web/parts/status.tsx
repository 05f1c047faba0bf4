// Every status has a shape and a word, so none is told by colour alone.
import { Ban, Check, CircleCheck, CircleDashed, CircleHelp, CircleMinus } from "lucide-preact";
import { CirclePause, CirclePlus, CircleX, Clock, Diff, Dot, Hand } from "lucide-preact";
import { LoaderCircle, Minus, TriangleAlert, Unplug, type LucideIcon } from "lucide-preact";
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { Stored } from "../api/objects.ts";

export type Tone = "good" | "warn" | "bad" | "busy" | "quiet" | "odd";
type Look = [tone: Tone, icon: LucideIcon];

const LOOKS: [words: string, ...Look][] = [
  ["alive succeeded healthy up ready converged synced", "good", CircleCheck],
  ["unchanged", "good", Check],
  ["changed", "warn", Diff],
  ["suspect degraded drifted contested partial owed orphan unready", "warn", TriangleAlert],
  ["dead failed unhealthy halted conflict blocked", "bad", CircleX],
  ["unreachable", "bad", Unplug],
  ["missing absent", "bad", CircleDashed],
  ["running provisioning destroying", "busy", LoaderCircle],
  ["unexpected", "odd", CirclePlus],
  ["pending waiting scheduled", "quiet", Clock],
  ["paused suspended heldoff", "quiet", CirclePause],
  ["down left untouched nonodes", "quiet", CircleMinus],
  ["cancelled", "quiet", Ban],
  ["skipped", "quiet", Minus],
  ["manual", "quiet", Hand],
  ["done", "quiet", Dot],
];
const BY_WORD = new Map(
  LOOKS.flatMap(([words, ...look]) => words.split(" ").map((it): [string, Look] => [it, look])),
);

function lookOf(status: string): Look {
  return BY_WORD.get(status.toLowerCase()) ?? ["quiet", CircleHelp];
}

export function toneOf(status: string): Tone {
  return lookOf(status)[0];
}

export function isKnown<Health extends string>(health: Health | undefined): health is Health {
  return health !== undefined && health !== "unknown";
}

/** Whatever uses this says the word in another way. */
export function StatusIcon({ of }: { of: string }): VNode {
  return useMemo(() => {
    const [tone, Icon] = lookOf(of);
    return <Icon class={`status-icon ${tone}`} aria-hidden />;
  }, [of]);
}

export function Status({ of, label = of }: { of: string; label?: string }): VNode {
  return (
    <span class={`status ${toneOf(of)}`}>
      <StatusIcon of={of} />
      <span>{label}</span>
    </span>
  );
}

/** An object's Ready condition. A reason that has no look of its own goes by whether it holds. */
export function Readiness({ of }: { of: Stored }): VNode {
  const { status, reason = "Pending" } = of.status?.conditions?.[0] ?? {};
  const fallback = status === "True" ? "ready" : status === "False" ? "unready" : "pending";
  const label = reason.replace(/(?<=[a-z])(?=[A-Z])/g, " ").toLowerCase();
  return <Status of={BY_WORD.has(reason.toLowerCase()) ? reason : fallback} label={label} />;
}

export function readinessMessage({ status }: Stored): string | undefined {
  return status?.conditions?.[0]?.message;
}
