// Moves the focus among a page's items: in their order, or by where they are on the screen.

const ARROWS: Partial<Record<string, [x: number, y: number]>> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};
/** How much more it counts to be off to the side than to be far ahead. */
const SIDEWAYS_WEIGHT = 3;

/** Says whether it has moved. */
export function moveFocus(key: string): boolean {
  const arrow = ARROWS[key];
  if (!arrow && key !== "j" && key !== "k") return false;
  const items = [...document.querySelectorAll<HTMLElement>("main [data-item]")];
  const index = items.findIndex((it) => it === document.activeElement);
  const from = items[index];
  const next = arrow ? from && nearest(items, from, arrow) : items[index + (key === "j" ? 1 : -1)];
  next?.focus();
  return next !== undefined;
}

function nearest(
  items: HTMLElement[],
  from: HTMLElement,
  [x, y]: [number, number],
): HTMLElement | undefined {
  const origin = from.getBoundingClientRect();
  let best: { item?: HTMLElement; distance: number } = { distance: Infinity };
  for (const item of items) {
    const { left, top } = item.getBoundingClientRect();
    const [across, down] = [left - origin.left, top - origin.top];
    const ahead = across * x + down * y;
    const distance = ahead + SIDEWAYS_WEIGHT * Math.abs(across * y + down * x);
    if (ahead > 1 && distance < best.distance) best = { item, distance };
  }
  return best.item;
}
