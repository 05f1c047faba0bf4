// The orders in which dpkg and rpm put versions. Asking them would cost a process each time.

export type Comparison = (a: string, b: string) => number;

function partsOf(version: string): [epoch: string, upstream: string, revision: string] {
  const [, epoch = "0", upstream = "", revision = ""] =
    /^(?:(\d+):)?(.*?)(?:-([^-]*))?$/.exec(version) ?? [];
  return [epoch, upstream, revision];
}

function byParts(compare: Comparison): Comparison {
  return (a, b) => {
    const [ours, theirs] = [partsOf(a), partsOf(b)];
    return ours.reduce((order, part, index) => order || compare(part, theirs[index] ?? ""), 0);
  };
}

function compareNumbers(a: string, b: string): number {
  return Math.sign(Number(BigInt(a) - BigInt(b)));
}

/** Text and numbers take turns. A tilde comes before the end, and letters before other signs. */
export const compareDebian = byParts((a, b) => {
  const weight = (sign: string | undefined): number => {
    if (sign === undefined) return 0;
    if (sign === "~") return -1;
    return sign.charCodeAt(0) + (/[a-z]/i.test(sign) ? 0 : 256);
  };
  const [ours, theirs] = [a.split(/(\d+)/), b.split(/(\d+)/)];
  for (let turn = 0; turn < Math.max(ours.length, theirs.length); turn += 2) {
    const [x = "", y = ""] = [ours[turn], theirs[turn]];
    for (let at = 0; at < Math.max(x.length, y.length); at++) {
      if (x[at] !== y[at]) return Math.sign(weight(x[at]) - weight(y[at]));
    }
    const order = compareNumbers(ours[turn + 1] ?? "0", theirs[turn + 1] ?? "0");
    if (order !== 0) return order;
  }
  return 0;
});

const RPM_RANKS = [/^~/, /^$/, /^\^/, /^[a-z]/i, /^\d/];

export const compareRpm = byParts((a, b) => {
  const piecesOf = (text: string): string[] => text.match(/\d+|[a-z]+|[~^]/gi) ?? [];
  const rankOf = (piece: string): number => RPM_RANKS.findIndex((rank) => rank.test(piece));
  const [ours, theirs] = [piecesOf(a), piecesOf(b)];
  for (let at = 0; at < Math.max(ours.length, theirs.length); at++) {
    const [x = "", y = ""] = [ours[at], theirs[at]];
    if (x === y) continue;
    if (rankOf(x) !== rankOf(y)) return Math.sign(rankOf(x) - rankOf(y));
    if (!/^\d/.test(x)) return x < y ? -1 : 1;
    if (compareNumbers(x, y) !== 0) return compareNumbers(x, y);
  }
  return 0;
});

/** A pattern may hold `*`, and may leave out the epoch and the revision. */
export function matchesVersion(pattern: string, version: string): boolean {
  const literals = pattern.split(/\*+/).map((text) => text.replace(/\W/g, "\\$&"));
  const expression = new RegExp(`^${literals.join(".*")}(-[^-]*)?$`);
  const [epoch] = partsOf(version);
  const bare = version.replace(/^\d+:/, "");
  return expression.test(pattern.includes(":") ? `${epoch}:${bare}` : bare);
}

/** A pattern may hold `*` and `?`. */
export function matchesName(pattern: string, name: string): boolean {
  const source = pattern.replace(/[.+]/g, "\\$&").replaceAll("?", ".").replace(/\*+/g, ".*");
  return new RegExp(`^${source}$`).test(name);
}
