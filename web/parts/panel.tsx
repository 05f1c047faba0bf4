import { X } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";

/** The details of what is selected, beside it. Escape closes it, and gives the focus back. */
export function Panel(props: {
  title: ComponentChildren;
  badges?: ComponentChildren;
  onClose: () => void;
  children: ComponentChildren;
}): VNode {
  const onClose = (): void => {
    document.querySelector<HTMLElement>(".split [aria-pressed=true], .split [role=grid]")?.focus();
    props.onClose();
  };
  useLayoutEffect(() => {
    const listen = ({ key }: KeyboardEvent): void => {
      if (key === "Escape" && !document.querySelector("dialog[open]")) onClose();
    };
    addEventListener("keydown", listen);
    return () => removeEventListener("keydown", listen);
  });
  return (
    <aside class="panel card" aria-label="Details">
      <header>
        <h2>{props.title}</h2>
        {props.badges}
        <button class="icon-button" aria-label="Close" title="Close (Esc)" onClick={onClose}>
          <X aria-hidden />
        </button>
      </header>
      <div class="panel-body" tabIndex={0}>
        {props.children}
      </div>
    </aside>
  );
}
