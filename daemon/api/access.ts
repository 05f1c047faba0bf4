// The one place where a call is allowed or refused.
import type { PeerCertificate } from "node:tls";
import { Node } from "../../apis/kinds/node.ts";
import { Problem } from "../../apis/problem.ts";
import type { State } from "../state/state.ts";
import { specIn } from "../state/world.ts";
import type { Audience, Caller } from "./route.ts";

const CERTIFICATE_KINDS: Record<Audience, string[]> = {
  anyone: ["user", "node", "invite"],
  operators: ["user"],
  nodes: ["node"],
  controlPeers: ["node"],
  invited: ["invite"],
};

/** TLS has checked that the cluster's CA signed the certificate. This checks what it is good for. */
export async function authorize(
  state: State,
  certificate: PeerCertificate | undefined,
  audience: Audience,
): Promise<Caller> {
  const { OU, CN, O } = certificate?.subject ?? {};
  const caller = { kind: String(OU), name: String(CN), id: String(O) };
  if (!CERTIFICATE_KINDS[audience].includes(caller.kind)) {
    throw denial(`a certificate of the kind "${caller.kind}" may not make this call`);
  }
  if (audience !== "nodes" && audience !== "controlPeers") return caller;

  // The node may have joined a moment ago, through another peer.
  if (!rolesOf(state, caller)) await state.sync();
  requireMember(state, caller);
  if (audience === "controlPeers" && !rolesOf(state, caller)?.includes("control")) {
    throw denial(`${caller.name} is not a control peer`);
  }
  return caller;
}

/** A node's certificate is void from the moment that its Node is deleted. */
export function requireMember(state: State, caller: Caller): void {
  if (!rolesOf(state, caller)) throw denial(`${caller.name} has been removed from the cluster`);
}

function rolesOf(state: State, { name, id }: Caller): string[] | undefined {
  const node = state.world.find(Node, "", name);
  return node?.metadata.uuid === id ? specIn(Node, node).roles : undefined;
}

function denial(message: string): Problem {
  const remedy = "Operators use the config that `tend init` wrote; a removed node must join again.";
  return new Problem({ code: "Denied", message, remedy });
}
