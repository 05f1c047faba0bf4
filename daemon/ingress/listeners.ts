import { createServer, type Server, type Socket } from "node:net";
import { type Endpoint, joinHostPort } from "../../apis/address.ts";
import { messageOf } from "../../apis/problem.ts";
import { listen } from "../listening.ts";
import { ignore } from "./messages.ts";

/** Whatever serves the connections of some listeners. Each is known by its host:port. */
export interface Host {
  accept(socket: Socket, address: string): void;
  /** That listener has closed, and its connections should follow once they are idle. */
  dismiss(address: string): void;
}

interface Options {
  /** For messages. */
  what: string;
  host: Host;
  rebindMs: number;
  onTried(): void;
}

/** Keeps some endpoints listened on. One that cannot be is tried again and again. */
export class Listeners {
  readonly troubles = new Map<string, string>();
  private readonly options: Options;
  private readonly servers = new Map<string, Server>();
  private wanted = new Map<string, Endpoint>();
  private queue = Promise.resolve();
  private timer: NodeJS.Timeout | undefined;

  constructor(options: Options) {
    this.options = options;
  }

  /** Resolves once each has been tried. */
  want(endpoints: readonly Endpoint[]): Promise<void> {
    this.wanted = new Map(endpoints.map((it) => [joinHostPort(it.host, it.port), it]));
    return this.takeTurn();
  }

  private takeTurn(): Promise<void> {
    return (this.queue = this.queue.then(() => this.reconcile()));
  }

  private async reconcile(): Promise<void> {
    const { wanted, options } = this;
    clearTimeout(this.timer);
    for (const address of [...this.servers.keys(), ...this.troubles.keys()]) {
      if (!wanted.has(address)) this.unbind(address);
    }
    for (const [address, endpoint] of wanted) {
      if (!this.servers.has(address)) await this.bind(address, endpoint);
    }
    if (this.troubles.size > 0)
      this.timer = setTimeout(() => void this.takeTurn(), options.rebindMs);
    options.onTried();
  }

  private async bind(address: string, { host, port }: Endpoint): Promise<void> {
    const server = createServer({ noDelay: true }, (socket) => {
      this.options.host.accept(socket.on("error", ignore), address);
    });
    try {
      // An error later on is a connection that could not be accepted, and the next one may be.
      await listen(server.on("error", ignore), this.options.what, host, port);
      this.servers.set(address, server);
      this.troubles.delete(address);
    } catch (error) {
      this.troubles.set(address, messageOf(error));
    }
  }

  private unbind(address: string): void {
    this.servers.get(address)?.close();
    this.servers.delete(address);
    this.troubles.delete(address);
    this.options.host.dismiss(address);
  }
}

/** The same for a socket and for the TLS socket around it, which Node gives no way to pair up. */
export function endsOf({ localAddress, localPort, remoteAddress, remotePort }: Socket): string {
  return [localAddress, localPort, remoteAddress, remotePort].join(" ");
}
