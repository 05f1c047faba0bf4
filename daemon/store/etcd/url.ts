import { Problem } from "../../../apis/problem.ts";

/** The name or address in a member's URL, without the brackets of IPv6. */
export function hostOf(url: string): string {
  if (!url.startsWith("https://") || !URL.canParse(url)) {
    throw new Problem({
      code: "InvalidValue",
      message: `"${url}" is not the URL of an etcd member under TLS`,
      remedy: "Write it as https://HOST:PORT.",
    });
  }
  return new URL(url).hostname.replaceAll(/[[\]]/g, "");
}
