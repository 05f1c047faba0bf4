import type { VNode } from "preact";
import { useEffect, useMemo, useRef } from "preact/hooks";
import { isKnown, Status, toneOf } from "../../parts/status.tsx";
import { useViewport } from "../../parts/use-viewport.ts";
import { BOX, draw } from "./drawing.ts";
import type { Part } from "./parts.ts";

/** A graph that would have to be smaller than this scrolls. */
const LEAST_ZOOM = 0.7;

export function DependencyGraph(props: {
  parts: Part[];
  chosen?: string;
  onChoose: (id: string) => void;
}): VNode {
  const { parts, chosen } = props;
  const structure = JSON.stringify(parts.map(({ id, needs }) => [id, needs]));
  const { width, height, centres, arrows } = useMemo(() => draw(parts), [structure]);
  const scroller = useRef<HTMLDivElement>(null);
  const view = useViewport(scroller);
  const zoom = Math.max(LEAST_ZOOM, Math.min(1, Math.floor((100 * view.width) / width) / 100));
  useEffect(() => {
    const box = scroller.current?.querySelector("[aria-pressed=true]");
    box?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }, [chosen]);
  return (
    <div ref={scroller} class="graph card" role="group" aria-label="Dependencies">
      {arrows.length > 0 && <small>Arrows point to what is needed.</small>}
      <div style={{ width: `${width}px`, height: `${height}px`, zoom }}>
        <svg width={width} height={height} aria-hidden>
          {arrows.map(({ from, to, path }) => (
            <path
              key={`${from} ${to}`}
              d={path}
              class={from === chosen || to === chosen ? "lit" : undefined}
            />
          ))}
        </svg>
        {parts.map((part, index) => {
          const { x = 0, y = 0 } = centres[index] ?? {};
          const verdict =
            isKnown(part.health) && part.phase !== "failed" ? part.health : part.phase;
          return (
            <button
              key={part.id}
              class={`box ${part.sort} ${toneOf(verdict ?? "")}`}
              style={{
                left: `${x - BOX.width / 2}px`,
                top: `${y - BOX.height / 2}px`,
                width: `${BOX.width}px`,
                height: `${BOX.height}px`,
              }}
              aria-pressed={part.id === chosen}
              data-item
              onClick={() => props.onChoose(part.id)}
            >
              <b>{part.name}</b>
              <small>{captionOf(part)}</small>
              <Standing of={part} />
            </button>
          );
        })}
      </div>
    </div>
  );
}

export function Standing({ of: { sort, phase, health } }: { of: Part }): VNode {
  return (
    <span class="spaced">
      {phase && <Status of={phase} />} {isKnown(health) && <Status of={health} />}
      {sort === "external" && <span class="muted">external</span>}
    </span>
  );
}

function captionOf({ sort, description, resource }: Part): string | undefined {
  return sort === "foreign" && resource ? `In ${resource.spec?.environment ?? ""}` : description;
}
