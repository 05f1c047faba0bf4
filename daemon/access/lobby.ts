import type { Socket } from "node:net";

const MOST_OF_ONE_ADDRESS = 128;
const MOST = 1024;

/**
 * The connections of callers who have yet to show who they are. When there are too many the oldest
 * is dropped, so that idle ones cannot keep a newcomer out.
 */
export class Lobby {
  private readonly all = new Map<Socket, string>();
  private readonly byAddress = new Map<string, Set<Socket>>();

  enter(socket: Socket): void {
    const address = socket.remoteAddress ?? "";
    const neighbours = this.byAddress.get(address) ?? new Set();
    const [oldest] =
      neighbours.size >= MOST_OF_ONE_ADDRESS
        ? neighbours
        : this.all.size >= MOST
          ? this.all.keys()
          : [];
    if (oldest) this.leave(oldest.destroy());
    this.all.set(socket, address);
    this.byAddress.set(address, neighbours.add(socket));
    socket.once("close", () => this.leave(socket));
  }

  leave(socket: Socket): void {
    const address = this.all.get(socket);
    if (address === undefined) return;
    this.all.delete(socket);
    const neighbours = this.byAddress.get(address);
    neighbours?.delete(socket);
    if (neighbours?.size === 0) this.byAddress.delete(address);
  }
}
