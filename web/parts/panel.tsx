import { X } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useEffect } from "preact/hooks";

/** The details of what is selected, beside it. Escape closes it. */
export function Panel(props: {
  title: ComponentChildren;
  badges?: ComponentChildren;
  onClose: () => void;
  children: ComponentChildren;
}): VNode {
  const { onClose } = props;
  useEffect(() => {
    const listen = ({ key }: KeyboardEvent): void => {
      if (key === "Escape" && !document.querySelector("dialog[open]")) onClose();
    };
    addEventListener("keydown", listen);
    return () => removeEventListener("keydown", listen);
  }, [onClose]);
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
