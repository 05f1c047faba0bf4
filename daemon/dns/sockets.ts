import { createSocket, type RemoteInfo, type Socket } from "node:dgram";
import { once } from "node:events";
import { isIPv6 } from "node:net";
import { messageOf, Problem, systemCodeOf } from "../../apis/problem.ts";

export async function bindUdp(
  address: string,
  port: number,
  { isShared = false } = {},
): Promise<Socket> {
  const socket = createSocket({ type: isIPv6(address) ? "udp6" : "udp4", reuseAddr: isShared });
  try {
    await once(socket.bind(port, address), "listening");
    return socket.on("error", () => undefined);
  } catch (cause) {
    socket.close();
    throw new Problem({
      code: "Environment",
      message: `names cannot be served on ${address}:${port} (${systemCodeOf(cause) ?? messageOf(cause)})`,
      remedy: "Have the program that holds that port listen on its own addresses only.",
      cause,
    });
  }
}

/** An answer is lost if its socket has been closed meanwhile, or its asker gave no port. */
export function sendIfAble(
  socket: Socket,
  bytes: Buffer,
  to: Pick<RemoteInfo, "address" | "port">,
): void {
  try {
    socket.send(bytes, to.port, to.address);
  } catch {
    return;
  }
}
