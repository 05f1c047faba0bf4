/** The attributes of something that shows no words of its own. */
export function labelled(label: string): Record<"aria-label" | "title", string> {
  return { "aria-label": label, title: label };
}
