// The TaskBook that keeps one instance running.
import { digestOf } from "../../../apis/digest.ts";
import type { ComponentSpec } from "../../../apis/kinds/component.ts";
import type { Isolation } from "../../../apis/kinds/service.ts";
import { Verbatim } from "../../../apis/values/value.ts";
import type { Book } from "../../network/books.ts";
import type { Dossier } from "./dossier.ts";

/** No distribution hands these out, to users or to containers. */
const USERS = { first: 1_900_000_000, count: 100_000_000 };
const [APP, SECRETS] = ["/app", "/run/secrets"];
/** The daemon has asked it to stop, and waited, before the engine takes it down. */
const LAST_GRACE = "100ms";

export interface Setting {
  spec: ComponentSpec;
  isolation: Isolation;
  appFolder: string;
  port: number;
  network?: { namespace: string; resolvConf: string };
}

export function nameOfInstance(token: string): string {
  return `instance-${token}`;
}

/** The same on every node, and another for each Service. */
export function userOf(service: string): number {
  return USERS.first + (Number.parseInt(digestOf(service).slice(-12), 16) % USERS.count);
}

export function instanceBook(dossier: Dossier, setting: Setting): Book {
  const { token, service } = dossier.kept.assignment;
  const { spec, isolation, appFolder, network } = setting;
  const name = nameOfInstance(token);
  const program = {
    name,
    command: spec.command?.map(verbatim),
    env: environmentOf(dossier, setting),
    log: verbatim(dossier.log),
    pidFile: verbatim(dossier.pidFile),
    stopTimeout: LAST_GRACE,
  };
  if (isolation === "process") {
    const steps = [{ process: { ...program, cwd: verbatim(appFolder) } }];
    return { name, spec: { prune: "all", steps } };
  }

  const mounts = [
    spec.image === undefined && [appFolder, APP],
    spec.secrets.length > 0 && [dossier.secretsFolder, SECRETS],
    network && [network.resolvConf, "/etc/resolv.conf"],
  ].flatMap((mount) => (mount ? { source: verbatim(mount[0] ?? ""), target: mount[1] } : []));
  const container = {
    ...program,
    image: spec.image && verbatim(spec.image),
    cwd: spec.image === undefined ? APP : undefined,
    user: userOf(service),
    memory: spec.memory,
    cpu: spec.cpu,
    mounts,
    network: network?.namespace ?? "host",
  };
  return { name, spec: { prune: "all", steps: [{ container }] } };
}

function environmentOf(dossier: Dossier, setting: Setting): Map<string, Verbatim> {
  const { assignment, secrets = [] } = dossier.kept;
  const { spec, isolation, port, network } = setting;
  const own = Array.from(spec.env ?? [], ([name, given]): [string, string | undefined] => {
    if (typeof given === "string") return [name, given];
    return [
      name,
      secrets.find(([secret, key]) => secret === given.secret && key === given.key)?.[2],
    ];
  });
  const secretsFolder = isolation === "process" ? dossier.secretsFolder : SECRETS;
  const tends = Object.entries({
    PORT: `${port}`,
    HOST: network ? "0.0.0.0" : "127.0.0.1",
    TEND_VERSION: assignment.version,
    TEND_INSTANCE: `${assignment.number}`,
    TEND_SECRETS: spec.secrets.length > 0 ? secretsFolder : undefined,
  });
  return new Map(
    [...tends, ...own].flatMap(([name, value]) =>
      value === undefined ? [] : [[name, verbatim(value)] as const],
    ),
  );
}

function verbatim(text: string): Verbatim {
  return new Verbatim(text);
}
