// Talking to an OpenID Connect provider, as both the CLI and the control peers do.
import { request } from "node:https";
import { messageOf, Problem } from "./problem.ts";

const TIMEOUT_MS = 10_000;
const LARGEST_ANSWER_CHARACTERS = 1024 * 1024;

export interface Provider {
  issuer: string;
  /** In PEM, if it is not a public one. */
  ca?: string;
}

export type Answer = Partial<Record<string, unknown>>;

export async function discover(provider: Provider): Promise<Answer> {
  const url = `${provider.issuer.replace(/\/$/, "")}/.well-known/openid-configuration`;
  const document = await askProvider(provider, url);
  if (document["issuer"] === provider.issuer) return document;
  throw trouble(
    provider,
    `its discovery document is of the issuer ${JSON.stringify(document["issuer"])}`,
  );
}

/** With a form, it is a POST. A refusal is an answer too, which has the field `error`. */
export async function askProvider(
  provider: Provider,
  url: unknown,
  form?: Record<string, string>,
): Promise<Answer> {
  try {
    if (typeof url !== "string") throw new Error("its discovery document lacks an endpoint");
    const answer: unknown = JSON.parse(await exchange(url, provider.ca, form));
    if (typeof answer === "object" && answer !== null) return answer;
    throw new Error("its answer is no JSON object");
  } catch (cause) {
    throw trouble(provider, messageOf(cause));
  }
}

/** `fetch` cannot be given a CA. */
function exchange(
  url: string,
  ca: string | undefined,
  form?: Record<string, string>,
): Promise<string> {
  const options = {
    ca,
    method: form ? "POST" : "GET",
    headers: {
      accept: "application/json",
      ...(form && { "content-type": "application/x-www-form-urlencoded" }),
    },
    signal: AbortSignal.timeout(TIMEOUT_MS),
  };
  return new Promise((resolve, reject) => {
    const call = request(url, options, (response) => {
      let text = "";
      response.setEncoding("utf8").on("data", (piece: string) => {
        text += piece;
        if (text.length > LARGEST_ANSWER_CHARACTERS) call.destroy(new Error("it says too much"));
      });
      response.on("end", () => resolve(text)).on("error", reject);
    });
    call.on("error", reject).end(form && new URLSearchParams(form).toString());
  });
}

function trouble({ issuer }: Provider, reason: string): Problem {
  return new Problem({
    code: "Environment",
    message: `cannot use the OpenID provider ${issuer}: ${reason}`,
    remedy: 'Check that it can be reached, and "oidc" in the Config.',
  });
}
