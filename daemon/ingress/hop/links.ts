import { createSecureContext, type SecureContext } from "node:tls";
import type { Credentials } from "../../../apis/identity.ts";
import type { Neighbour } from "../orders.ts";
import { Link, type LinkOptions } from "./link.ts";

/** This node's end of the hop as an ingress node. A link connects when it is first used. */
export class Links {
  private readonly options: LinkOptions;
  private readonly links = new Map<string, Link>();
  private neighbours: ReadonlyMap<string, Neighbour> = new Map();
  private context: SecureContext | undefined;

  constructor(options: LinkOptions) {
    this.options = options;
  }

  zoneOf(node: string): string | undefined {
    return this.neighbours.get(node)?.zone;
  }

  to(node: string): Link | undefined {
    const known = this.links.get(node);
    const neighbour = this.neighbours.get(node);
    if (known || !neighbour || !this.context) return known;
    const link = new Link(node, neighbour, this.context, this.options);
    this.links.set(node, link);
    return link;
  }

  takeCredentials(credentials: Credentials): void {
    this.context = createSecureContext({ ...credentials, minVersion: "TLSv1.3" });
    this.takeNeighbours(this.neighbours);
  }

  takeNeighbours(neighbours: ReadonlyMap<string, Neighbour>): void {
    const earlier = this.neighbours;
    this.neighbours = neighbours;
    for (const [node, link] of [...this.links]) {
      const neighbour = neighbours.get(node);
      if (neighbour && neighbour.uuid === earlier.get(node)?.uuid && this.context) {
        link.renew(neighbour, this.context);
      } else {
        this.links.delete(node);
        link.destroy();
      }
    }
  }

  close(): void {
    this.takeNeighbours(new Map());
  }
}
