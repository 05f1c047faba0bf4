/** Undefined unless it is a URL of HTTP or HTTPS. */
export function parseWebUrl(text: string, base?: URL): URL | undefined {
  const url = URL.canParse(text, base?.href) ? new URL(text, base) : undefined;
  return url?.protocol === "http:" || url?.protocol === "https:" ? url : undefined;
}

/** Without its credentials, and without its query, where tokens and signatures travel. */
export function shownUrl(url: URL | string): string {
  const parsed = typeof url === "string" ? parseWebUrl(url) : url;
  if (!parsed) return "the URL";
  return `${parsed.origin}${parsed.pathname}${parsed.search === "" ? "" : "?..."}`;
}
