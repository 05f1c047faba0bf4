import { effect, signal } from "@preact/signals";

const KEY = "tend.theme";
const THEMES = ["system", "light", "dark"] as const;

export const theme = signal(THEMES.find((it) => it === localStorage.getItem(KEY)) ?? "system");

export function applyTheme(): void {
  effect(() => {
    document.documentElement.dataset["theme"] = theme.value;
  });
}

export function nextTheme(): void {
  theme.value = THEMES[THEMES.indexOf(theme.value) + 1] ?? "system";
  localStorage.setItem(KEY, theme.value);
}
