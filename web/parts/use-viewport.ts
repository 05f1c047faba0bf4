import type { RefObject } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

export type Viewport = Record<"left" | "top" | "width" | "height", number>;

/** Which part of an element's content is in view. */
export function useViewport(scroller: RefObject<HTMLElement>): Viewport {
  const [viewport, setViewport] = useState({ left: 0, top: 0, width: 0, height: 0 });
  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element) return undefined;
    const measure = (): void => {
      const {
        scrollLeft: left,
        scrollTop: top,
        clientWidth: width,
        clientHeight: height,
      } = element;
      setViewport({ left, top, width, height });
    };
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    element.addEventListener("scroll", measure, { passive: true });
    measure();
    return () => observer.disconnect();
  }, [scroller]);
  return viewport;
}

/** The indexes of the items of one size that lie in a stretch, with a few to spare on each side. */
export function indexesIn(start: number, length: number, size: number, count: number): number[] {
  const spare = 4;
  const first = Math.max(0, Math.floor(start / size) - spare);
  const end = Math.min(count, Math.ceil((start + length) / size) + spare);
  return Array.from({ length: Math.max(0, end - first) }, (_, index) => first + index);
}
