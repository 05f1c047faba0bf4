// The TaskBook that keeps one program running, in a container if the node makes them.
import { digestOf } from "../../../apis/digest.ts";
import type { Isolation } from "../../../apis/kinds/service.ts";
import { Verbatim } from "../../../apis/values/value.ts";
import type { Book } from "../../network/books.ts";

/** No distribution hands these out, to users or to containers. */
const USERS = { first: 1_900_000_000, count: 100_000_000 };
const APP = "/app";
/** The daemon has asked it to stop, and waited, before the engine takes it down. */
const LAST_GRACE = "100ms";

export interface Mount {
  source: string;
  target: string;
  writable?: boolean;
}

export interface Program {
  name: string;
  command?: string[];
  image?: string;
  /** Where it starts, unless it has an image. */
  appFolder: string;
  env: Iterable<[name: string, value: string | undefined]>;
  log: string;
  pidFile: string;
  /** The rest binds only a container. */
  user: number;
  memory: number;
  cpu: number;
  mounts: Mount[];
  network?: { namespace: string; resolvConf: string };
}

/** The same on every node, and another for each owner. */
export function userOf(owner: string): number {
  return USERS.first + (Number.parseInt(digestOf(owner).slice(-12), 16) % USERS.count);
}

/** Where the program finds a folder of the host's. */
export function seenAs({ source, target }: Mount, isolation: Isolation): string {
  return isolation === "process" ? source : target;
}

export function programBook(program: Program, isolation: Isolation): Book {
  const { name, image, appFolder, network, user, memory, cpu } = program;
  const env = [...program.env].flatMap(([key, value]) =>
    value === undefined ? [] : [[key, verbatim(value)] as const],
  );
  const common = {
    name,
    command: program.command?.map(verbatim),
    env: new Map(env),
    log: verbatim(program.log),
    pidFile: verbatim(program.pidFile),
    stopTimeout: LAST_GRACE,
  };
  if (isolation === "process") {
    const steps = [{ process: { ...common, cwd: verbatim(appFolder) } }];
    return { name, spec: { prune: "all", steps } };
  }

  const mounts = [
    ...(image === undefined ? [{ source: appFolder, target: APP }] : []),
    ...program.mounts,
    ...(network ? [{ source: network.resolvConf, target: "/etc/resolv.conf" }] : []),
  ];
  const container = {
    ...common,
    ...{ user, memory, cpu },
    image: image && verbatim(image),
    cwd: image === undefined ? APP : undefined,
    mounts: mounts.map((mount) => ({ ...mount, source: verbatim(mount.source) })),
    network: network?.namespace ?? "host",
  };
  return { name, spec: { prune: "all", steps: [{ container }] } };
}

function verbatim(text: string): Verbatim {
  return new Verbatim(text);
}
