// Who is signed in. The token of `tend ui` only reads, so all tabs may share it. One that is pasted
// can do all that its User may, so it stays in its tab and goes with it.
import { signal } from "@preact/signals";
import { asFailure, Failure, send, type Explanation } from "./http.ts";

const TOKEN_KEY = "tend.token";
const RETRY_MS = 3000;

export interface Identity {
  user: string;
  expiresAt: string;
  /** An empty namespace stands for the whole cluster. */
  grants: { role: string; namespace: string }[];
}

type Session =
  | { state: "starting"; failure?: Failure }
  | { state: "out"; problem?: Explanation }
  | { state: "in"; token: string; identity: Identity };

export const session = signal<Session>({ state: "starting" });

export async function resumeSession(): Promise<void> {
  const problem = await redeemCode();
  const token = sessionStorage.getItem(TOKEN_KEY) ?? localStorage.getItem(TOKEN_KEY);
  if (token === null) {
    session.value = { state: "out", problem };
    return;
  }
  try {
    await enterWith(token);
  } catch (error) {
    const failure = asFailure(error);
    if (failure.isPassing) {
      session.value = { state: "starting", failure };
      setTimeout(() => session.value.state === "starting" && void resumeSession(), RETRY_MS);
    } else forget(token, problem ?? failure);
  }
}

export async function signInWith(token: string): Promise<void> {
  try {
    if (!/^[!-~]+$/.test(token)) {
      const remedy = 'Paste the one line that "tend token create" prints.';
      throw new Failure(400, { message: "that is not a token", remedy });
    }
    await enterWith(token);
    sessionStorage.setItem(TOKEN_KEY, token);
  } catch (error) {
    session.value = { state: "out", problem: asFailure(error) };
  }
}

export async function signOut(): Promise<void> {
  if (session.value.state !== "in") return;
  const { token } = session.value;
  forget(token);
  await send("/ui/session", { method: "DELETE", token, keepalive: true }).catch(() => undefined);
}

/** Asks the REST API, and signs out if that no longer takes the token. */
export async function ask(path: string, signal: AbortSignal): Promise<Response> {
  const now = session.peek();
  const token = now.state === "in" ? now.token : "";
  try {
    return await send(`/api/v1${path}`, { token, signal });
  } catch (error) {
    if (error instanceof Failure && error.status === 401 && session.peek() === now) {
      forget(token, { message: error.message, remedy: "Sign in again to go on where you were." });
    }
    throw error;
  }
}

async function enterWith(token: string): Promise<void> {
  const response = await send("/api/v1/whoami", { token });
  session.value = { state: "in", token, identity: (await response.json()) as Identity };
}

async function redeemCode(): Promise<Explanation | undefined> {
  const code = new URLSearchParams(location.hash.slice(1)).get("code");
  if (code === null) return undefined;
  history.replaceState(null, "", location.pathname + location.search);
  try {
    const response = await send("/ui/session", { method: "POST", body: code });
    localStorage.setItem(TOKEN_KEY, ((await response.json()) as { token: string }).token);
    sessionStorage.removeItem(TOKEN_KEY);
    return undefined;
  } catch (error) {
    return asFailure(error);
  }
}

function forget(token: string, problem?: Explanation): void {
  for (const storage of [sessionStorage, localStorage]) {
    if (storage.getItem(TOKEN_KEY) === token) storage.removeItem(TOKEN_KEY);
  }
  session.value = { state: "out", problem };
}

// A link that is pasted into an open tab loads no page, and other tabs sign in and out.
addEventListener("hashchange", () => void resumeSession());
addEventListener("storage", ({ key }) => key === TOKEN_KEY && void resumeSession());
