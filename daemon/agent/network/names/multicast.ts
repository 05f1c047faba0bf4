// Multicast DNS (RFC 6762) on a node's bridge. It only answers, and announces nothing.
import type { RemoteInfo, Socket } from "node:dgram";
import dnsPacket from "dns-packet";
import { contains } from "../../../../apis/ipv4.ts";
import { queryIn } from "../../../dns/messages.ts";
import { bindUdp, sendIfAble } from "../../../dns/sockets.ts";
import { recordsFor, type Parish, type Services } from "./zone.ts";

const GROUP = { address: "224.0.0.251", port: 5353 };
const MOST_QUESTIONS = 16;
/** By which a listener can tell that an answer comes from its own link. */
const HOPS = 255;

/** Returns the function that stops. It has to be started anew when the bridge has been made anew. */
export async function serveMulticast(parish: Parish, services: Services): Promise<() => void> {
  const sockets: Socket[] = [];
  const stop = (): void => sockets.forEach((socket) => socket.close());
  try {
    // Beside an Avahi on the host, if there is one.
    const own = await bindUdp(parish.gateway, GROUP.port, { isShared: true });
    sockets.push(own);
    const group = await bindUdp(GROUP.address, GROUP.port, { isShared: true });
    sockets.push(group);
    group.addMembership(GROUP.address, parish.gateway);
    own.setMulticastInterface(parish.gateway);
    own.setMulticastTTL(HOPS);
    for (const socket of sockets) {
      socket.on("message", (bytes, asker) => {
        if (contains(parish.subnet, asker.address)) answer(own, bytes, asker, services);
      });
    }
    return stop;
  } catch (error) {
    stop();
    throw error;
  }
}

function answer(socket: Socket, bytes: Buffer, asker: RemoteInfo, services: Services): void {
  const query = queryIn(bytes);
  const asked = (query?.questions ?? []).slice(0, MOST_QUESTIONS);
  const questions = asked.filter((question) => recordsFor(question, services)?.length);
  const answers = questions.flatMap((question) => recordsFor(question, services) ?? []);
  if (answers.length === 0) return;

  const response = { type: "response", flags: dnsPacket.AUTHORITATIVE_ANSWER } as const;
  // From any other port asks a plain resolver, which wants a plain answer.
  if (asker.port !== GROUP.port) {
    sendIfAble(socket, dnsPacket.encode({ ...response, id: query?.id, questions, answers }), asker);
    return;
  }
  const unique = answers.map((record) => ({ ...record, flush: true }));
  sendIfAble(socket, dnsPacket.encode({ ...response, answers: unique }), GROUP);
}
