// Draws the races of docs/performance.md from its own tables, so that each figure is written once.
const MEASURES = ["First run, s", "Nothing to do, s"];
const SIZE = { label: 215, panel: 300, bar: 210, row: 24, gap: 20, margin: 16 };
const COLOUR = { own: "#0f766e", peer: "#94a3b8", text: "#0f172a" };
/** A bar that would be more than this many times the median is cut short. */
const LONGEST = 5;

function racesIn(markdown) {
  const cellsOf = (line) =>
    line
      .split("|")
      .slice(1, -1)
      .map((cell) => cell.trim().replaceAll("`", ""));
  return (markdown.match(/(?:^\|.*\n)+/gm) ?? [])
    .map((table) => table.trim().split("\n").map(cellsOf))
    .filter(([heads]) => MEASURES.every((measure) => heads.includes(measure)))
    .map(([heads, , ...rows]) => ({
      title: heads[0],
      names: rows.map(([name]) => name),
      panels: MEASURES.map((measure) => rows.map((cells) => cells[heads.indexOf(measure)])),
    }));
}

function text(x, y, content, weight = "normal") {
  return `<text x="${x}" y="${y + 15}" font-weight="${weight}">${content}</text>`;
}

function bars(figures, names, x, top) {
  const times = figures.map(Number);
  const median = times.toSorted((a, b) => a - b)[Math.floor(times.length / 2)];
  const scale = SIZE.bar / Math.max(...times.filter((time) => time <= LONGEST * median));
  return times.flatMap((time, index) => {
    const y = top + index * SIZE.row;
    const width = Math.round(Math.min(time * scale, SIZE.bar + 10));
    const fill = names[index].startsWith("tend") ? COLOUR.own : COLOUR.peer;
    return [
      `<rect x="${x}" y="${y + 2}" width="${width}" height="${SIZE.row - 7}" fill="${fill}"/>`,
      text(x + width + 6, y, `${width > SIZE.bar ? "… " : ""}${figures[index]}`),
    ];
  });
}

export function chartOf(markdown) {
  const parts = [];
  let y = SIZE.margin;
  for (const { title, names, panels } of racesIn(markdown)) {
    const top = y + SIZE.row;
    parts.push(text(SIZE.margin, y, title, "bold"));
    parts.push(...names.map((name, index) => text(SIZE.margin, top + index * SIZE.row, name)));
    for (const [index, figures] of panels.entries()) {
      const x = SIZE.margin + SIZE.label + index * SIZE.panel;
      parts.push(text(x, y, MEASURES[index], "bold"), ...bars(figures, names, x, top));
    }
    y = top + names.length * SIZE.row + SIZE.gap;
  }
  const width = 2 * SIZE.margin + SIZE.label + MEASURES.length * SIZE.panel;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${y}" font-family="sans-serif" font-size="13" fill="${COLOUR.text}">`,
    `<rect width="100%" height="100%" fill="#ffffff"/>`,
    ...parts,
    "</svg>\n",
  ].join("\n");
}
