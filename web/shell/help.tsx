import { X } from "lucide-preact";
import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { SECTIONS } from "./sections.ts";

const ANYWHERE = {
  Search: ["/"],
  "Filter this view": ["f"],
  "Next, previous item": ["j", "k"],
  "Move in a grid or graph": ["←", "↑", "↓", "→"],
  "Open, close": ["Enter", "Esc"],
  "Pick a namespace": ["n"],
  "Change the theme": ["t"],
};

export function Help({ onClose }: { onClose: () => void }): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} class="help card" aria-label="Keyboard shortcuts" onClose={onClose}>
      <header>
        <h2>Keyboard shortcuts</h2>
        <button class="icon-button" aria-label="Close" onClick={() => dialog.current?.close()}>
          <X aria-hidden />
        </button>
      </header>
      <Keys of={Object.entries(ANYWHERE)} />
      <Keys of={SECTIONS.map(({ title, key }) => [`Go to ${title}`, ["g", key]])} />
    </dialog>
  );
}

function Keys({ of }: { of: [meaning: string, keys: string[]][] }): VNode {
  return (
    <dl>
      {of.map(([meaning, keys]) => (
        <div key={meaning}>
          <dt>{meaning}</dt>
          <dd>
            {keys.map((key) => (
              <kbd key={key}>{key}</kbd>
            ))}
          </dd>
        </div>
      ))}
    </dl>
  );
}
