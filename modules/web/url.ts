/** Undefined unless it is a URL of HTTP or HTTPS. */
export function parseWebUrl(text: string, base?: URL): URL | undefined {
  const url = URL.canParse(text, base?.href) ? new URL(text, base) : undefined;
  return url?.protocol === "http:" || url?.protocol === "https:" ? url : undefined;
}

/** Without its credentials, and without its query, where tokens and signatures travel. */
export function shownUrl(url: URL | string): string {
  const parsed = typeof url === "string" ? parseWebUrl(url) : url;
  // A label shows a template that could not be rendered.
  if (!parsed)
    return String(url)
      .replace(/\/\/.*@/s, "//")
      .replace(/\?.*/s, "?...");
  return `${parsed.origin}${parsed.pathname}${parsed.search === "" ? "" : "?..."}`;
}

export function withoutCredentials(url: URL): URL {
  return Object.assign(new URL(url), { username: "", password: "" });
}

interface Credentials {
  username: string;
  password: string;
}

/** Those that are given, or else those in the URL, if there are any. */
export function credentialsIn(url: URL, given: Partial<Credentials>): Credentials | undefined {
  const { username = unescaped(url.username), password = unescaped(url.password) } = given;
  return username === "" && password === "" ? undefined : { username, password };
}

export function basicAuthorization(url: URL, given: Partial<Credentials> = {}): string | undefined {
  const credentials = credentialsIn(url, given);
  if (!credentials) return undefined;
  const { username, password } = credentials;
  return `Basic ${Buffer.from(`${username}:${password}`).toString("base64")}`;
}

/** A lone `%` in a password is taken as it is. */
function unescaped(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
