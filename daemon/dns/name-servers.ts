import { joinHostPort, type Endpoint } from "../../apis/address.ts";
import { allOrFirstFailure } from "../../apis/waiting.ts";
import { listenForQueries } from "./listener.ts";
import { replyTo } from "./replies.ts";
import type { Outlook } from "./steering.ts";

/** A DNS node's servers for the names of Regions and Domains. */
export class NameServers {
  private readonly outlook: Outlook;
  private readonly stops = new Map<string, () => void>();

  constructor(outlook: Outlook) {
    this.outlook = outlook;
  }

  /** If it throws, it serves at those that it can. Calls must take turns. */
  async serveAt(endpoints: Endpoint[]): Promise<undefined> {
    const wanted = new Map(endpoints.map((it) => [joinHostPort(it.host, it.port), it]));
    for (const [key, stop] of this.stops) {
      if (!wanted.has(key) && this.stops.delete(key)) stop();
    }
    const missing = [...wanted].filter(([key]) => !this.stops.has(key));
    await allOrFirstFailure(
      missing.map(async ([key, endpoint]) => {
        const answer = replyTo.bind(undefined, this.outlook);
        this.stops.set(key, await listenForQueries({ ...endpoint, answer }));
      }),
    );
  }
}
