import { createHash, type KeyObject, timingSafeEqual } from "node:crypto";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { type Handler, invoke } from "./invoke.ts";
import { load } from "./load.ts";
import { openParcel, readParcel } from "./parcel.ts";
import { Refusal, reply } from "./reply.ts";

export interface InstanceOptions {
  /** Known only to the node that started the instance. */
  key: string;
  signer: KeyObject;
  /** Where the artifact is unpacked. */
  folder: string;
}

type State = { is: "generic" | "loading" | "broken" } | { is: "serving"; handler: Handler };

/** The router owns the deadlines. An idle connection closed here could be one it has just reused. */
const SERVER_OPTIONS = { keepAliveTimeout: 0, requestTimeout: 0, maxHeaderSize: 128 * 1024 };
const MAX_REASON_LENGTH = 500;

const digestOf = (text: string): Buffer => createHash("sha256").update(text).digest();

export function createInstance({ key, signer, folder }: InstanceOptions): Server {
  const keyDigest = digestOf(key);
  let state: State = { is: "generic" };

  function requireGeneric(): void {
    if (state.is !== "generic") throw new Refusal(409, "This instance already has a function.");
  }

  async function specialise(incoming: IncomingMessage): Promise<void> {
    requireGeneric();
    const body = await readParcel(incoming);
    // Another may have come in full meanwhile. Nothing is awaited from here until the state changes.
    requireGeneric();
    const parcel = openParcel(body, signer);
    state = { is: "loading" };
    try {
      state = { is: "serving", handler: await load(parcel, folder) };
    } catch (error) {
      state = { is: "broken" };
      console.error(error);
      const reason = String(error).replaceAll(`${folder}/`, "").slice(0, MAX_REASON_LENGTH);
      throw new Refusal(500, `The function could not be loaded: ${reason}`);
    }
  }

  async function obey(incoming: IncomingMessage, givenKey: string): Promise<void> {
    if (!timingSafeEqual(digestOf(givenKey), keyDigest)) throw new Refusal(403, "Wrong key.");
    if (incoming.method === "POST") return specialise(incoming);
    if (incoming.method !== "GET") throw new Refusal(405, "Use GET or POST.");
    if (state.is === "broken") throw new Refusal(503, "The function could not be loaded.");
  }

  function fail(outgoing: ServerResponse, error: unknown): void {
    if (error instanceof Refusal) return reply(outgoing, error.status, error.message);
    console.error(error);
    reply(outgoing, 500, "Internal Server Error");
  }

  return createServer(SERVER_OPTIONS, (incoming, outgoing) => {
    const givenKey = incoming.headers["tend-key"];
    if (givenKey !== undefined) {
      obey(incoming, String(givenKey)).then(
        () => outgoing.writeHead(204).end(),
        (error: unknown) => fail(outgoing, error),
      );
    } else if (state.is === "serving") {
      invoke(state.handler, incoming, outgoing).catch((error: unknown) => fail(outgoing, error));
    } else {
      reply(outgoing, 503, "This instance has no function.");
    }
  });
}
