// Requests a second, stacked by version, with those that failed in a strip of their own beneath.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { RequestCounts } from "../../../apis/traffic.ts";
import { StatusIcon } from "../../parts/status.tsx";
import { counted, formatClock, formatNumber } from "../../parts/words.ts";
import { seriesOf } from "./split.tsx";

/** In minutes. The shortest that holds all requests is shown. */
const WINDOWS = [2, 5, 15];
const TICKS = 4;

interface Bar {
  at: number;
  /** Requests a second, by version. */
  rates: [version: string, rate: number][];
  total: number;
  errors: number;
}

export function RequestChart({
  counts,
  versions,
}: {
  counts: RequestCounts;
  versions: string[];
}): VNode {
  const [pointedAt, setPointedAt] = useState<number>();
  const bars = barsOf(counts, versions);
  const shown = bars.find(({ at }) => at === pointedAt) ?? bars.at(-1);
  const silence =
    counts.silentNodes.length > 0 &&
    ` Without ${counted(counts.silentNodes.length, "ingress node")} that did not answer.`;
  if (!shown) return <p class="card quiet-note">No requests in the last 15 minutes.{silence}</p>;

  const top = roundedUp(Math.max(...bars.map(({ total }) => total)));
  const mostErrors = Math.max(...bars.map(({ errors }) => errors));
  const onKeyDown = (event: KeyboardEvent): void => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step === undefined) return;
    event.preventDefault();
    setPointedAt((bars[bars.indexOf(shown) + step] ?? shown).at);
  };
  const leave = (): void => setPointedAt(undefined);
  return (
    <figure
      class="card chart"
      tabIndex={0}
      aria-label="Requests a second"
      onKeyDown={onKeyDown}
      onBlur={leave}
    >
      <figcaption>
        <span class="reading">
          <b>{formatNumber(shown.total)}</b> requests a second at {formatClock(shown.at)}.{silence}
        </span>
        <span class="keys">
          {shown.rates.map(([version, rate]) => (
            <span key={version}>
              <i class={seriesOf(version, versions)} /> {version} <b>{formatNumber(rate)}</b>
            </span>
          ))}
          <span>
            <StatusIcon of="failed" /> failed <b>{formatNumber(shown.errors)}</b>
          </span>
        </span>
      </figcaption>
      <div class="plot" aria-hidden onPointerLeave={leave}>
        <div class="scale">
          {[top, top / 2, 0].map((value) => (
            <span key={value}>{formatNumber(value)}</span>
          ))}
          <span>failed</span>
        </div>
        <div class="bars">
          {bars.map(({ at, rates, errors }) => (
            <div
              key={at}
              class={at === pointedAt ? "pointed" : undefined}
              onPointerEnter={() => setPointedAt(at)}
            >
              <div class="stacked">
                {rates.map(([version, rate]) => (
                  <i
                    key={version}
                    class={seriesOf(version, versions)}
                    style={heightOf(rate / top)}
                  />
                ))}
              </div>
              <div class="errors">{errors > 0 && <i style={heightOf(errors / mostErrors)} />}</div>
            </div>
          ))}
        </div>
        <div class="times">
          {Array.from({ length: TICKS + 1 }, (_, tick) => (
            <span key={tick}>
              {formatClock(bars[Math.round((tick * (bars.length - 1)) / TICKS)]?.at ?? 0)}
            </span>
          ))}
        </div>
      </div>
    </figure>
  );
}

function barsOf(
  { since, intervalSeconds, versions: series }: RequestCounts,
  order: string[],
): Bar[] {
  const sorted = series.toSorted((a, b) => order.indexOf(a.version) - order.indexOf(b.version));
  const bars = (series[0]?.requests ?? []).map((_, index): Bar => {
    const rateIn = (counts: number[]): number => (counts[index] ?? 0) / intervalSeconds;
    return {
      at: Date.parse(since) + (index + 1) * intervalSeconds * 1000,
      rates: sorted.map(({ version, requests }) => [version, rateIn(requests)]),
      total: series.reduce((sum, { requests }) => sum + rateIn(requests), 0),
      errors: series.reduce((sum, { errors }) => sum + rateIn(errors), 0),
    };
  });
  const needed = bars.length - bars.findIndex(({ total }) => total > 0);
  const lengths = WINDOWS.map((minutes) => (minutes * 60) / intervalSeconds);
  return bars.slice(-(lengths.find((length) => length >= needed) ?? bars.length));
}

function heightOf(share: number): Record<string, string> {
  return { height: `${100 * share}%` };
}

/** To a number that reads well on a scale, as does its half. */
function roundedUp(value: number): number {
  const unit = 10 ** Math.floor(Math.log10(Math.max(1, value)));
  return unit * ([1, 2, 3, 4, 6, 8].find((it) => it * unit >= value) ?? 10);
}
