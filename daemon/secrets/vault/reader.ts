import { LRUCache } from "lru-cache";
import { digestOf } from "../../../apis/digest.ts";
import { LARGEST_SECRET_BYTES, type VaultSource } from "../../../apis/kinds/secret.ts";
import { Problem, type ProblemData } from "../../../apis/problem.ts";
import { encodeValue } from "../../../apis/values/codec.ts";
import { isMap, textOf, type ValueMap } from "../../../apis/values/value.ts";
import { loginIn } from "./login.ts";
import { refusalOf, type VaultAnswer } from "./request.ts";
import { VaultSession } from "./session.ts";

const MOST_KEYS = 1000;
const NOT_FOUND = 404;

/** `dueAt` is when the login wants to be used again, on the monotonic clock. */
export type Reading = { values: Map<string, string>; dueAt: number } | { problem: ProblemData };

export interface VaultSecret {
  namespace: string;
  name: string;
  source: VaultSource;
}

/** Reads secrets from Vault's KV engines, of either version. */
export class VaultReader {
  private readonly sessions = new LRUCache<string, VaultSession>({ max: 1000 });

  /** `credentials` gives the values of the Secret that the source names. */
  async read(
    { namespace, name, source }: VaultSecret,
    credentials: () => Promise<ReadonlyMap<string, string>>,
  ): Promise<Reading> {
    try {
      const login = loginIn(await credentials(), source.secret);
      const id = digestOf(JSON.stringify([namespace, login]));
      const session = this.sessions.get(id) ?? new VaultSession(login);
      this.sessions.set(id, session);
      const data = dataIn(await session.get(source.path), source.path);
      return { values: textsIn(data), dueAt: session.dueAt };
    } catch (error) {
      // That the cluster's own store is away says nothing about this Secret.
      if (!(error instanceof Problem) || ["NoQuorum", "Unreachable"].includes(error.code))
        throw error;
      const message = `Secret "${name}" cannot be loaded: ${error.message}`;
      return { problem: { code: "Environment", message, remedy: error.remedy } };
    }
  }
}

function dataIn(answer: VaultAnswer, path: string): ValueMap {
  const { status, body } = answer;
  const data = body.get("data");
  if (status === NOT_FOUND) {
    const remedy = "Check the path. In KV version 2 it has /data/ after the mount.";
    throw refusalOf(answer, `has no secret at ${path}`, remedy);
  }
  if (status !== 200 || !isMap(data)) {
    const remedy =
      "Check that the token is alive, that its policy allows this very path, and that in KV " +
      "version 2 the path has /data/ after the mount.";
    throw refusalOf(answer, `denies reading ${path}`, remedy);
  }
  if (textOf(body.get("lease_id"))) {
    const message = `${path} makes a new credential at each read, and is not in a KV engine`;
    throw new Problem({ code: "Environment", message, remedy: "Name a secret in a KV engine." });
  }
  const [inner, metadata] = [data.get("data"), data.get("metadata")];
  const isVersioned = isMap(inner) && isMap(metadata) && metadata.has("version");
  return isVersioned ? inner : data;
}

/** What is neither text nor a number becomes JSON. */
function textsIn(data: ValueMap): Map<string, string> {
  if (data.size <= MOST_KEYS && Buffer.byteLength(encodeValue(data)) <= LARGEST_SECRET_BYTES) {
    return new Map([...data].map(([key, value]) => [key, textOf(value) ?? encodeValue(value)]));
  }
  const message = `it has over ${MOST_KEYS} keys, or over 1 MiB`;
  throw new Problem({ code: "Environment", message, remedy: "Split the secret in Vault." });
}
