import { useLayoutEffect, useRef } from "preact/hooks";
import { useLocation } from "wouter-preact";
import { moveFocus } from "./focus.ts";
import { pathOfSection, SECTIONS } from "./sections.ts";
import { nextTheme } from "./theme.ts";

const SECOND_KEY_WITHIN_MS = 1500;

export function useShortcuts(namespace: string, showHelp: () => void): void {
  const [path, navigate] = useLocation();
  const goPressedAt = useRef(-Infinity);

  useLayoutEffect(() => {
    const focusOn = (selector: string): void =>
      document.querySelector<HTMLElement>(selector)?.focus();
    const actions: Partial<Record<string, () => void>> = {
      "/": () => (path === "/search" ? focusOn("[data-filter]") : navigate("/search")),
      "?": showHelp,
      f: () => focusOn("[data-filter]"),
      n: () => focusOn("[data-namespace]"),
      t: nextTheme,
      g: () => (goPressedAt.current = performance.now()),
    };

    /** Says whether the key meant anything. */
    const act = ({ key, target }: KeyboardEvent): boolean => {
      if (target instanceof Element && target.matches("input, select")) {
        const leaves = key === "Enter" || (key === "ArrowDown" && target.matches("input"));
        if (key === "Escape") focusOn("main");
        return key === "Escape" || (leaves && target.matches("input") && moveFocus("j"));
      }
      const isGoing = performance.now() - goPressedAt.current < SECOND_KEY_WITHIN_MS;
      goPressedAt.current = -Infinity;
      const section = isGoing ? SECTIONS.find((it) => it.key === key) : undefined;
      if (section) navigate(pathOfSection(section, namespace));
      else actions[key]?.();
      return section !== undefined || key in actions || moveFocus(key);
    };

    const listen = (event: KeyboardEvent): void => {
      const { ctrlKey, metaKey, altKey, defaultPrevented, isComposing } = event;
      if (ctrlKey || metaKey || altKey || defaultPrevented || isComposing) return;
      if (!document.querySelector("dialog[open]") && act(event)) event.preventDefault();
    };
    addEventListener("keydown", listen);
    return () => removeEventListener("keydown", listen);
  });
}
