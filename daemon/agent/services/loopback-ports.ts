// The ports of programs that share their node's network.
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { createServer, type ListenOptions, type Server } from "node:net";
import { Problem } from "../../../apis/problem.ts";

export const LOOPBACK = "127.0.0.1";
/** Below those that Linux gives to whoever asks for any, and those of a dev cluster's nodes. */
const [LOWEST, HIGHEST] = [12_000, 19_000];
const TRIES = 200;

/**
 * Keeps a port from being given to another program while its own does not listen. The claim is an
 * abstract socket, so it binds all the daemons that share a loopback, and ends with its daemon.
 */
export class PortClaim {
  private held: { port: number; claim: Server } | undefined;

  /** Claims the port of a program that may be listening on it. Returns whether it now has it. */
  async resume(port: number): Promise<boolean> {
    if (this.held?.port === port) return true;
    this.release();
    const claim = await listenOn({ path: `\0tend-port-${port}` });
    this.held = claim && { port, claim: claim.unref() };
    return claim !== undefined;
  }

  async takeFree(preferred?: number): Promise<number> {
    for (let tries = 0; tries < TRIES; tries++) {
      const port = (tries === 0 ? preferred : undefined) ?? randomInt(LOWEST, HIGHEST);
      const trial = (await this.resume(port)) && (await listenOn({ host: LOOPBACK, port }));
      if (!trial) continue;
      await once(trial.close(), "close");
      return port;
    }
    this.release();
    const message = `found no free port from ${LOWEST} to ${HIGHEST}`;
    throw new Problem({ code: "Environment", message, remedy: "Give the Service a network." });
  }

  release(): void {
    this.held?.claim.close();
    this.held = undefined;
  }
}

async function listenOn(where: ListenOptions): Promise<Server | undefined> {
  const server = createServer((socket) => socket.destroy());
  return once(server.listen(where), "listening").then(
    () => server,
    () => undefined,
  );
}
