import type { Input } from "./target.ts";

/** Leaves out whole texts, then lines, then characters, for as long as `fails` holds of the rest. */
export async function shrink(
  input: Input,
  fails: (input: Input) => Promise<boolean>,
  hasTime: () => boolean,
) {
  async function fewest<Part>(parts: Part[], assemble: (parts: Part[]) => Input) {
    let kept = parts;
    for (let size = Math.ceil(kept.length / 2); size >= 1; size >>= 1) {
      for (let start = 0; start < kept.length && hasTime();) {
        const rest = kept.toSpliced(start, size);
        if (await fails(assemble(rest))) kept = rest;
        else start += size;
      }
    }
    return assemble(kept);
  }

  let least = await fewest(Object.entries(input), Object.fromEntries);
  for (const boundary of [/(?<=\n)/, ""]) {
    for (const [name, text] of Object.entries(least)) {
      least = await fewest(text.split(boundary), (parts) => ({ ...least, [name]: parts.join("") }));
    }
  }
  return least;
}
