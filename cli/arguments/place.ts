// The options of `init` and `join` that say who and where a new node is.
import { hostname, networkInterfaces } from "node:os";
import type { Command } from "commander";
import { HIGHEST_FIRST_PORT } from "../../apis/kinds/node.ts";
import { Problem } from "../../apis/problem.ts";
import { DEFAULT_PORT } from "../../daemon/home/settings.ts";
import { dataFolderOption, numberBetween, type OutputOptions } from "../options.ts";

export interface PlaceOptions extends OutputOptions {
  dataDir: string;
  name: string;
  address?: string;
  listen?: string;
  port: number;
}

export function withPlaceOptions(command: Command): Command {
  const ports = "for the API (TCP) and gossip (UDP); etcd and HTTP take the next three";
  return command
    .addOption(dataFolderOption())
    .option("--name <name>", "the node's name", hostname().split(".", 1).join())
    .option(
      "--address <host>",
      "where other nodes reach it (default: this host's first IPv4 address)",
    )
    .option("--listen <ip>", "the local address to bind, if it is not --address, as behind NAT")
    .option("--port <number>", ports, numberBetween(1, HIGHEST_FIRST_PORT), DEFAULT_PORT);
}

export function placeOf({ name, address, listen, port }: PlaceOptions): {
  name: string;
  address: string;
  listen: string | undefined;
  port: number;
} {
  const chosen = address ?? ownAddress();
  if (chosen === undefined || chosen === "0.0.0.0" || chosen === "::") {
    throw new Problem({
      code: "Usage",
      message: "other nodes need an address at which to reach this one",
      remedy: "Give one with --address. To bind all interfaces, add --listen 0.0.0.0.",
    });
  }
  return { name, address: chosen, listen, port };
}

function ownAddress(): string | undefined {
  const addresses = Object.values(networkInterfaces()).flatMap((list) => list ?? []);
  return addresses.find(({ family, internal }) => family === "IPv4" && !internal)?.address;
}
