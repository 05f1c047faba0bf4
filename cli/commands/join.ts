import { accessSync, constants } from "node:fs";
import { text } from "node:stream/consumers";
import type { Command } from "commander";
import { Problem } from "../../apis/problem.ts";
import { Home } from "../../daemon/home/home.ts";
import { lockFolder } from "../../daemon/home/lock.ts";
import type { JoinToken } from "../../daemon/identity/token.ts";
import { placeOf, withPlaceOptions, type PlaceOptions } from "../arguments/place.ts";
import { addCommand } from "../options.ts";
import { print } from "../output/data.ts";

export function register(program: Command): void {
  const description = "Join this host to a cluster. A token of - is read from standard input";
  const command = addCommand(program, "join <token>", description, [
    "tend join tend1_eJx... --address 192.0.2.2 && tend daemon",
    "tend invite | ssh web1 tend join -",
  ]);
  withPlaceOptions(command).action(join);
}

async function join(given: string, options: PlaceOptions): Promise<void> {
  const { decodeToken } = await import("../../daemon/identity/token.ts");
  const token = decodeToken(given === "-" ? await text(process.stdin) : given);
  const { folder, settings, endpoint } = await (token.node === undefined
    ? joinAfresh(token, options)
    : rejoin(token, options.dataDir));
  const { name, roles } = settings;
  await print(options.output, { name, roles, dataDir: folder, address: endpoint }, () => [
    `Joined as ${name}, at ${endpoint}, with the roles ${roles.join(", ")}.`,
    `Start it with "tend daemon --data-dir ${folder}".`,
  ]);
}

/** All that can go wrong on this host should do so before the token is spent. */
async function joinAfresh(token: JoinToken, options: PlaceOptions): Promise<Home> {
  const place = placeOf(options);
  Home.refuseIfTaken(options.dataDir);
  const unlock = await lockFolder(options.dataDir);
  accessSync(options.dataDir, constants.W_OK);
  const { joinCluster } = await import("../../daemon/identity/joining.ts");
  return joinCluster(token, options.dataDir, place).finally(unlock);
}

async function rejoin(token: JoinToken, folder: string): Promise<Home> {
  if (!Home.exists(folder)) {
    throw new Problem({
      code: "NotFound",
      message: `this token lets ${token.node ?? ""} back in, and ${folder} is not its data folder`,
      remedy:
        'Give --data-dir. If that is lost, use "tend node remove", and join with a new token.',
    });
  }
  const { home, unlock } = await Home.lock(folder);
  const { rejoinCluster } = await import("../../daemon/identity/joining.ts");
  return rejoinCluster(token, home).finally(unlock);
}
