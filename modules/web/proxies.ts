import { Problem } from "../../apis/problem.ts";
import type { Host } from "../../engine/module/index.ts";
import { parseWebUrl } from "./url.ts";

/** The one that a step's `env` names for a URL, as curl would find it. */
export function proxyFor(address: string, host: Host | undefined): string | undefined {
  const env = host?.surroundings?.env ?? {};
  const variable = (name: string): string => env[name] ?? env[name.toUpperCase()] ?? "";
  const { protocol = "", hostname = "", host: withPort } = parseWebUrl(address) ?? {};
  const name = `${protocol.slice(0, -1)}_proxy`;
  const isExempt = variable("no_proxy")
    .split(",")
    .map((it) => it.trim().replace(/^\./, "").toLowerCase())
    .some((it) => it === "*" || it === withPort || (it && `.${hostname}`.endsWith(`.${it}`)));
  if (variable(name) === "" || isExempt) return undefined;

  const proxy = variable(name).includes("://") ? variable(name) : `http://${variable(name)}`;
  if (parseWebUrl(proxy)?.protocol === "http:") return proxy;
  throw new Problem({
    code: "InvalidValue",
    message: `${name} in the step's "env" is not an HTTP URL`,
    remedy: "Write it like http://proxy.example.com:3128.",
  });
}
