const LONGEST_LINE = 500;

export function oneLine(text: string): string {
  const line = text
    .trim()
    .slice(0, LONGEST_LINE)
    .replace(/\s*\p{Cc}\s*/gu, " ");
  return text.trim().length > LONGEST_LINE ? `${line}...` : line;
}
