// Calls a Function through an ingress node, as a client at its door would.
import { FunctionKind } from "../../apis/kinds/function.ts";
import { Problem } from "../../apis/problem.ts";
import type { Gossip } from "../gossip/index.ts";
import { MOST_INVOKED_BYTES, type Invocation, type Reply } from "../ingress/orders.ts";
import { notFound } from "../objects/admission.ts";
import type { Questions } from "../runs/questions.ts";
import { findService } from "../services/catalog.ts";
import { entrancesOf } from "../services/entrances.ts";
import { rolesOf } from "../services/entry-making.ts";
import { parseRecord, splitId, type ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import type { World } from "../state/world.ts";

const METHOD = /^[A-Z-]{1,32}$/;
const PATH = /^\/[!-~]{0,8191}$/;
const FIELD = /^[\w!#$%&'*+.^`|~-]{1,256}:[\t -~]{0,8192}$/;
const MOST_FIELDS = 100;

export interface Call {
  /** As `namespace/name`. */
  function: string;
  method: string;
  /** The default is that of its first route. */
  path?: string;
  headers: Record<string, string>;
  body: Uint8Array;
}

export function requireFunction(world: World, id: string): ObjectRecord {
  const named = splitId(id);
  const fn = world.find(FunctionKind, named.namespace, named.name);
  if (fn) return fn;
  throw notFound({ kind: FunctionKind.name, ...named }, world.list(FunctionKind, named.namespace));
}

/** Undefined if no ingress node is up. */
export async function invokeFunction(
  { state, gossip, questions }: { state: State; gossip: Gossip; questions: Questions },
  call: Call,
  signal: AbortSignal,
): Promise<Reply | undefined> {
  const { world } = state;
  const fn = requireFunction(world, call.function);
  const [first] = entrancesOf(findService(world, call.function) ?? fn);
  const invocation = checked(call, call.path || (first?.path ?? "/"));
  const distanceTo = (name: string): number => gossip.roundTripMs(name) ?? 0;
  const [node] = world.fleet.nodes
    .map(({ name }) => name)
    .filter((it) => rolesOf(world, it).includes("ingress") && gossip.member(it)?.health === "alive")
    .sort((a, b) => distanceTo(a) - distanceTo(b));
  if (node === undefined) return undefined;
  return parseRecord(await questions.ask(node, { kind: "invoke", invocation }, signal));
}

function checked({ function: service, method, headers, body }: Call, path: string): Invocation {
  const fields = Object.entries(headers);
  const flaws = [
    !METHOD.test(method) && "its method is not like POST",
    !PATH.test(path) && "its path does not start with a slash, or is not escaped",
    !fields.every((it) => FIELD.test(it.join(":"))) && "a header is not plain ASCII",
    fields.length > MOST_FIELDS && `it has more than ${MOST_FIELDS} headers`,
    body.length > MOST_INVOKED_BYTES && "its body is larger than 1 MiB",
  ];
  const flaw = flaws.find((it) => it !== false);
  if (flaw === undefined) {
    return {
      service,
      method,
      path,
      fields: fields.flat(),
      body: Buffer.from(body).toString("base64"),
    };
  }
  const remedy = "Correct it, or send the request to an ingress node.";
  throw new Problem({ code: "InvalidValue", message: `the request is refused: ${flaw}`, remedy });
}
