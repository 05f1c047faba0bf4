import { signal, useComputed } from "@preact/signals";
import type { VNode } from "preact";
import { formatRoughly, formatSpan } from "./words.ts";

const JUST_NOW_MS = 5000;

const now = signal(Date.now());
setInterval(() => (now.value = Date.now()), 1000);

/** Such as `3m ago` or `in 2h`, with the time itself on hovering. */
export function When({ at }: { at: string | undefined }): VNode {
  return at === undefined ? <None /> : <Relative key={at} at={at} />;
}

function Relative({ at }: { at: string }): VNode {
  const text = useComputed(() => {
    const ageMs = now.value - Date.parse(at);
    if (ageMs < -2000) return `in ${formatRoughly(-ageMs)}`;
    return ageMs < JUST_NOW_MS ? "just now" : `${formatRoughly(ageMs)} ago`;
  });
  return (
    <time dateTime={at} title={new Date(at).toString()}>
      {text}
    </time>
  );
}

/** It counts on until there is an end. */
export function Elapsed({ from, to }: { from?: string; to?: string }): VNode {
  if (from === undefined) return <None />;
  const ms = (to === undefined ? now.value : Date.parse(to)) - Date.parse(from);
  return <>{formatSpan(to === undefined ? Math.max(1000, ms) : ms)}</>;
}

export function None(): VNode {
  return <span class="none">–</span>;
}
