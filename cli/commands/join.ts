import { accessSync, constants } from "node:fs";
import { text } from "node:stream/consumers";
import type { Command } from "commander";
import { Home } from "../../daemon/home/home.ts";
import { lockFolder } from "../../daemon/home/lock.ts";
import { addCommand } from "../options.ts";
import { print } from "../output/data.ts";
import { placeOf, withPlaceOptions, type PlaceOptions } from "../place.ts";

export function register(program: Command): void {
  const description = "Join this host to a cluster. A token of - is read from standard input";
  const command = addCommand(program, "join <token>", description, [
    "tend join tend1_eJx... --address 192.0.2.2 && tend daemon",
    "tend invite | ssh web1 tend join -",
  ]);
  withPlaceOptions(command).action(join);
}

async function join(given: string, options: PlaceOptions): Promise<void> {
  const place = placeOf(options);
  const token = given === "-" ? await text(process.stdin) : given;
  // All that can go wrong on this host should do so before the token is spent.
  Home.refuseIfTaken(options.dataDir);
  const unlock = await lockFolder(options.dataDir);
  accessSync(options.dataDir, constants.W_OK);

  const { joinCluster } = await import("../../daemon/identity/joining.ts");
  const { folder, settings, endpoint } = await joinCluster(token, options.dataDir, place);
  unlock();
  const { name, roles } = settings;
  await print(options.output, { name, roles, dataDir: folder, address: endpoint }, () => [
    `Joined as ${name}, at ${endpoint}, with the roles ${roles.join(", ")}.`,
    `Start it with "tend daemon --data-dir ${folder}".`,
  ]);
}
