import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { counted } from "./words.ts";

const LINES_AT_ONCE = 400;
const CLASSES: Partial<Record<string, string>> = { "+": "added", "-": "removed", "@": "hunk" };

export function Diff({ text }: { text: string }): VNode {
  const [shown, setShown] = useState(LINES_AT_ONCE);
  const lines = text.replace(/\n$/, "").split("\n");
  const firstHunk = lines.findIndex((line) => line.startsWith("@@"));
  const classOf = (line: string, index: number): string | undefined =>
    index < firstHunk && /^(?:---|\+\+\+) /.test(line) ? "hunk" : CLASSES[line.charAt(0)];
  return (
    <div class="code diff">
      {lines.slice(0, shown).map((line, index) => (
        <div key={index} class={classOf(line, index)}>
          {line}
        </div>
      ))}
      {lines.length > shown && (
        <button class="more" onClick={() => setShown(shown * 2)}>
          Show more of {counted(lines.length, "line")}
        </button>
      )}
    </div>
  );
}
