// OAuth's device flow (RFC 8628), which needs no browser on this machine.
import { askProvider, discover, type Answer, type Provider } from "../apis/openid.ts";
import { Problem } from "../apis/problem.ts";
import { pause } from "../apis/waiting.ts";
import { oneLine, remark } from "./output/terminal.ts";

const GRANT = "urn:ietf:params:oauth:grant-type:device_code";
const POLL_SECONDS = 5;
const LONGEST_WAIT_SECONDS = 900;

/** Returns the ID token. */
export async function logInOnDevice(provider: Provider & { clientId: string }): Promise<string> {
  const { device_authorization_endpoint: start, token_endpoint: finish } = await discover(provider);
  if (start === undefined) throw failure("it has no device flow");
  const client = { client_id: provider.clientId };
  const offer = await askProvider(provider, start, { ...client, scope: "openid email profile" });
  const [code, url, userCode] = ["device_code", "verification_uri", "user_code"].map((it) =>
    textIn(offer, it),
  );
  if (!code || !url || !userCode) throw failure(reasonIn(offer));
  remark(oneLine(`Open ${url} and enter the code ${userCode}`));

  const patience = Math.min(Number(offer["expires_in"]) || Infinity, LONGEST_WAIT_SECONDS);
  const giveUpAt = performance.now() + patience * 1000;
  let everySeconds = Math.max(Number(offer["interval"]) || POLL_SECONDS, 1);
  while (performance.now() < giveUpAt) {
    await pause(Math.min(everySeconds * 1000, giveUpAt - performance.now()));
    const answer = await askProvider(provider, finish, {
      ...client,
      grant_type: GRANT,
      device_code: code,
    });
    const token = textIn(answer, "id_token");
    if (token !== undefined) return token;
    if (answer["error"] === "slow_down") everySeconds += POLL_SECONDS;
    else if (answer["error"] !== "authorization_pending") throw failure(reasonIn(answer));
  }
  throw failure("the code was not entered in time");
}

function textIn(answer: Answer, field: string): string | undefined {
  const value = answer[field];
  return typeof value === "string" ? value : undefined;
}

function reasonIn(answer: Answer): string {
  return (
    textIn(answer, "error_description") ?? textIn(answer, "error") ?? "its answer is incomplete"
  );
}

function failure(reason: string): Problem {
  return new Problem({
    code: "Unauthenticated",
    message: `the provider did not log you in: ${oneLine(reason)}`,
    remedy: "Try again, or get an ID token in another way and put it in TEND_TOKEN.",
  });
}
