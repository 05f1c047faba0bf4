import type { Endpoint } from "../../../../apis/address.ts";
import { gatewayOf } from "../../../network/subnets.ts";
import type { View } from "../view.ts";
import { DNS_PORT, hostResolvers } from "./forwarding.ts";
import { serveMulticast } from "./multicast.ts";
import { serveNames } from "./name-server.ts";

/** Both ways in which a node answers for one Network's names. */
export class NameService {
  private readonly view: View;
  private upstream: Endpoint[] = [];
  private stopUnicast: (() => void) | undefined;
  private stopMulticast: (() => void) | undefined;

  constructor(view: View) {
    this.view = view;
  }

  /** For when the bridge is there. One that has been made anew needs `rejoin`. */
  async refresh({ rejoin }: { rejoin: boolean }): Promise<void> {
    const { layout, own, services } = this.view;
    const parish = { subnet: own.subnet, gateway: gatewayOf(own.subnet) };
    const servers =
      layout.nameServers?.map((host) => ({ host, port: DNS_PORT })) ?? hostResolvers();
    this.upstream = servers.filter(({ host }) => host !== parish.gateway);
    const upstream = (): Endpoint[] => this.upstream;
    this.stopUnicast ??= await serveNames({ ...parish, port: DNS_PORT, services, upstream });
    if (rejoin) {
      this.stopMulticast?.();
      this.stopMulticast = undefined;
    }
    this.stopMulticast ??= await serveMulticast(parish, services);
  }

  stop(): void {
    this.stopUnicast?.();
    this.stopMulticast?.();
    this.stopUnicast = this.stopMulticast = undefined;
  }
}
