import { InvalidArgumentError, type Command } from "commander";
import { messageOf, Problem } from "../../apis/problem.ts";
import { withClient } from "../connect.ts";
import { openInBrowser } from "../dashboard/browser.ts";
import { fingerprintAt, relayTo } from "../dashboard/relay.ts";
import { addCommand, durationValue, endpointOption, type ClusterOptions } from "../options.ts";
import { print } from "../output/data.ts";
import { remark } from "../output/terminal.ts";

const LOOPBACK = /^(?:localhost|127(?:\.\d+){3}|\[::1\])$/;

interface Options extends ClusterOptions {
  open: boolean;
  relay?: boolean;
  url?: URL;
  ttl?: number;
}

export function register(program: Command): void {
  addCommand(program, "ui", "Open the dashboard in a browser, signed in as you", [
    "tend ui",
    "tend ui --relay",
    "tend ui --no-open --url https://tend.example.com",
  ])
    .option("--no-open", "only print the link")
    .option("--relay", "serve it on loopback until interrupted, so the browser need not trust TLS")
    .option("--url <url>", "where the browser reaches a control peer's HTTP port", baseUrl)
    .option("--ttl <duration>", "how long you stay signed in (default: 12h)", durationValue)
    .addOption(endpointOption())
    .action(openDashboard);
}

async function openDashboard(options: Options): Promise<void> {
  const [{ code, user, expiresAt, httpUrl }, ca] = await withClient(options, ({ users }) =>
    Promise.all([users.createSignInCode({ ttlMs: options.ttl }), users.trust()]),
  );
  const peer = options.url ?? new URL(httpUrl);
  const isRelayed = options.relay === true && peer.protocol === "https:";
  const fingerprint = await ownFingerprint(peer, ca, isRelayed);
  const relay = isRelayed ? await relayTo(peer, ca) : undefined;
  const base = relay?.url ?? peer;
  const url = new URL(`/ui/#code=${code}`, base).href;
  const opened = options.open && options.output === "text" && (await openInBrowser(url));

  await print(options.output, { url, user, expiresAt, fingerprint }, () => [
    opened ? `Opened ${base.origin}/ui/ as ${user}.` : url,
  ]);
  if (options.output === "text") {
    if (!opened) remark(`This link signs one browser in as ${user}, within five minutes.`);
    if (relay) remark(`Relaying to ${peer.host} until you press Ctrl-C.`);
    else if (fingerprint !== undefined) {
      remark(`Your browser does not know the cluster's CA, and will warn. Use "tend ui --relay",`);
      remark(`or go on if it shows this SHA-256 fingerprint: ${fingerprint}`);
    }
  }
  await relay?.ended;
}

/** Undefined for a certificate of the operator's own, or a port that only the browser reaches. */
async function ownFingerprint(
  peer: URL,
  ca: string,
  insists: boolean,
): Promise<string | undefined> {
  if (peer.protocol !== "https:") return undefined;
  try {
    return await fingerprintAt(peer, ca);
  } catch (cause) {
    if (!insists) return undefined;
    throw new Problem({
      code: "Unreachable",
      message: `cannot relay to ${peer.host}: ${messageOf(cause)}`,
      remedy: "Open that port to this machine. If it has a certificate of yours, drop --relay.",
      cause,
    });
  }
}

function baseUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  const isSafe =
    url?.protocol === "https:" || (url?.protocol === "http:" && LOOPBACK.test(url.hostname));
  if (isSafe && url.pathname === "/") return url;
  throw new InvalidArgumentError("Write it like https://HOST:PORT. Plain HTTP is for loopback.");
}
