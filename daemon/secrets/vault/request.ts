import type { IncomingMessage } from "node:http";
import { MiB } from "../../../apis/limits.ts";
import { Problem } from "../../../apis/problem.ts";
import { formatDuration } from "../../../apis/schema/units.ts";
import { decodeMap } from "../../../apis/values/codec.ts";
import type { ValueMap } from "../../../apis/values/value.ts";
import { readAnswer, sendRequest } from "../../outgoing.ts";
import type { Login } from "./login.ts";

const TIMEOUT_MS = 5000;
const LARGEST_ANSWER_BYTES = 2 * MiB;

export interface VaultRequest {
  path: string;
  token?: string;
  /** With one, it is a POST. */
  body?: object;
}

export interface VaultAnswer {
  status: number;
  /** Empty unless it is a JSON object. */
  body: ValueMap;
}

/** Follows no redirect, which would take the token along. */
export async function askVault(login: Login, request: VaultRequest): Promise<VaultAnswer> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  try {
    const response = await send(login, request, signal);
    return { status: response.statusCode ?? 0, body: jsonIn(await textOf(response)) };
  } catch (error) {
    if (error instanceof Problem) throw error;
    // Only the code is told, since the message names the address, which is a Secret's value.
    const { code = "an unknown error" } = error as NodeJS.ErrnoException;
    const isCertificate = /CERT|SIGNATURE/.test(code);
    throw new Problem({
      code: "Environment",
      message: signal.aborted
        ? `Vault did not answer within ${formatDuration(TIMEOUT_MS)}`
        : `Vault cannot be reached (${code})`,
      remedy: isCertificate
        ? 'Give the certificate of its CA as "ca", beside its "address".'
        : 'Check that it is up, and that the control peers can reach its "address".',
    });
  }
}

function send(
  { address, ca, namespace }: Login,
  { path, token, body }: VaultRequest,
  signal: AbortSignal,
): Promise<IncomingMessage> {
  const parts = path.split("/").filter((part) => part !== "");
  const url = new URL(address.origin);
  url.pathname = [
    address.pathname.replace(/\/+$/, ""),
    "v1",
    ...parts.map(encodeURIComponent),
  ].join("/");
  const headers = {
    "x-vault-request": "true",
    ...(token !== undefined && { "x-vault-token": token }),
    ...(namespace !== undefined && { "x-vault-namespace": namespace }),
  };
  return sendRequest(url, { headers, ca, signal, body: body && JSON.stringify(body) });
}

async function textOf(response: IncomingMessage): Promise<string> {
  const text = await readAnswer(response, LARGEST_ANSWER_BYTES);
  if (text !== undefined) return text;
  const message = "Vault's answer is over 2 MiB";
  throw new Problem({ code: "Environment", message, remedy: "Split the secret there." });
}

function jsonIn(text: string): ValueMap {
  try {
    return decodeMap(text);
  } catch {
    return new Map();
  }
}

/** What Vault itself says is left out, since nothing keeps a server from repeating a secret. */
export function refusalOf({ status }: VaultAnswer, what: string, remedy: string): Problem {
  const isRefusal = status >= 400 && status < 500 && status !== 429;
  const trouble = status === 503 ? "is sealed or unavailable" : "gave no usable answer";
  return new Problem({
    code: "Environment",
    message: `Vault ${isRefusal ? what : trouble} (HTTP ${status})`,
    remedy: isRefusal ? remedy : 'Check that the "address" leads to a Vault that is active.',
  });
}
