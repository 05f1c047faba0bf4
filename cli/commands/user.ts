import { existsSync } from "node:fs";
import { text } from "node:stream/consumers";
import { Option, type Command } from "commander";
import { Users } from "../../apis/generated/tend/v1alpha/users_pb.ts";
import {
  describeReference,
  referenceTo,
  SYSTEM_NAMESPACE,
  type TendObject,
} from "../../apis/object.ts";
import { writePrivateFile } from "../../apis/private-file.ts";
import { hasCode, Problem } from "../../apis/problem.ts";
import { mapFromPlain } from "../../apis/values/plain.ts";
import type { Client } from "../../client/client.ts";
import { wholeConfig } from "../../client/config-writing.ts";
import { Connection } from "../../client/connection.ts";
import { plain } from "../../client/messages.ts";
import type { Certificate } from "../../client/users.ts";
import { Home } from "../../daemon/home/home.ts";
import { createKeyPair } from "../../daemon/identity/key-pair.ts";
import { withClient } from "../connect.ts";
import { currentConfig } from "../current-config.ts";
import {
  addCommand,
  addGroup,
  dataFolderOption,
  durationValue,
  endpointOption,
} from "../options.ts";
import type { ClusterOptions, NamespacedOptions, OutputOptions } from "../options.ts";
import { changeData, formatChange } from "../output/changes.ts";
import { print } from "../output/data.ts";
import { formatTable } from "../output/table.ts";
import { oneLine } from "../output/terminal.ts";

/** The daemon may have just been started. */
const RESCUE_PATIENCE_MS = 30_000;

interface AddOptions extends NamespacedOptions {
  role?: string;
  clusterWide?: boolean;
  oidc?: string;
}

interface CertifyOptions extends NamespacedOptions {
  ttl?: number;
  note?: string;
}

export function register(program: Command): void {
  const user = addGroup(program, "user", "Add Users, and issue and revoke their credentials", [
    "tend user add on-call --role operator -n shop",
    "tend user certify on-call on-call.yaml",
    "tend user revoke on-call",
  ]);
  addCommand(user, "add <name>", "Make a User, with a RoleBinding if a role is given", [
    "tend user add on-call --role operator -n shop --oidc on-call@example.com",
    "tend user add prometheus --role viewer --cluster-wide",
  ])
    .addOption(
      new Option("--role <role>", "what it may do").choices(["viewer", "operator", "admin"]),
    )
    .option("-n, --namespace <name>", "where it has that role")
    .addOption(new Option("--cluster-wide", "it has that role everywhere").conflicts("namespace"))
    .option("--oidc <login>", "what the OpenID provider calls it")
    .addOption(endpointOption())
    .action(add);
  addCommand(user, "certify <name> <file>", "Write a config with a new certificate, to hand over", [
    "tend user certify on-call on-call.yaml -n shop",
    "tend user certify auditor auditor.yaml --ttl 7d",
  ])
    .option(
      "--ttl <duration>",
      "it ends after this long (default: it renews when used)",
      durationValue,
    )
    .option("--note <text>", "what it is for")
    .option("-n, --namespace <name>", "the namespace that its commands take")
    .addOption(endpointOption())
    .action(certify);
  addCommand(user, "credentials [name]", "List certificates and tokens", ["tend user credentials"])
    .addOption(endpointOption())
    .action(credentials);
  addCommand(user, "revoke <name> [id]", "End one credential, or all of a User's and its logins", [
    "tend user revoke ci 3f9a1c0b77de",
    "tend user revoke on-call",
  ])
    .addOption(endpointOption())
    .action(revoke);
  addCommand(user, "rescue <file>", 'On a control peer, as root: write a new config for "admin"', [
    "tend user rescue admin.yaml",
  ])
    .addOption(dataFolderOption())
    .addHelpText(
      "after",
      "\nWith the file -, it prints the certificate of the public key on standard input.",
    )
    .action(rescue);
}

async function add(name: string, options: AddOptions): Promise<void> {
  const { role, clusterWide, oidc } = options;
  const namespace = clusterWide ? SYSTEM_NAMESPACE : options.namespace;
  if ((role === undefined) !== (namespace === undefined)) {
    const remedy = "Give --role together with -n NAMESPACE or --cluster-wide.";
    throw new Problem({ code: "Usage", message: "which role, and where?", remedy });
  }
  const metadata = { name, labels: {}, annotations: {} };
  const user = { kind: "User", metadata, spec: mapFromPlain({ oidc }) };
  const binding: TendObject = {
    kind: "RoleBinding",
    metadata: { ...metadata, name: `${name}-${role ?? ""}`, namespace },
    spec: mapFromPlain({ role, users: [name], clusterWide }),
  };
  const { changes } = await withClient(options, async (client) => {
    const objects = role ? [user, binding] : [user];
    for (const object of objects) await refuseIfStored(client, object);
    return client.apply({ objects });
  });
  await print(options.output, { changes: changes.map(changeData) }, () =>
    changes.map((it) => formatChange(it)),
  );
}

async function refuseIfStored(client: Client, object: TendObject): Promise<void> {
  const reference = referenceTo(object);
  const known = await client.get(reference).catch((error: unknown) => {
    if (!hasCode(error, "NotFound")) throw error;
  });
  if (!known) return;
  const message = `${describeReference(reference)} exists already`;
  const remedy = "Apply a User or a RoleBinding to change it.";
  throw new Problem({ code: "AlreadyExists", message, remedy });
}

async function certify(user: string, file: string, options: CertifyOptions): Promise<void> {
  refuseIfThere(file);
  const { publicKey, privateKey } = createKeyPair();
  const order = { user, publicKey, ttlMs: options.ttl, note: options.note };
  const certificate = await withClient(options, (client) => client.users.certify(order));
  // Those that work from here come first: the cluster may know itself by addresses behind NAT.
  const endpoints = [...new Set([...currentConfig().endpoints, ...certificate.endpoints])];
  await handOver({ ...certificate, endpoints }, { user, file, privateKey }, options);
}

async function rescue(file: string, options: OutputOptions & { dataDir: string }): Promise<void> {
  if (file !== "-") refuseIfThere(file);
  const home = Home.open(options.dataDir);
  const { publicKey, privateKey } = createKeyPair();
  const request = { publicKey: file === "-" ? await text(process.stdin) : publicKey };
  const endpoints = [home.endpoint, ...home.settings.peers.map(({ address }) => address)];
  const connection = new Connection({ endpoints, credentials: home.credentials });
  const issuing = connection.call(Users.method.rescue, request, RESCUE_PATIENCE_MS);
  const certificate = plain(await issuing.finally(() => connection.close()));
  if (file === "-") return print("json", certificate);
  await handOver(certificate, { user: "admin", file, privateKey }, options);
}

async function handOver(
  { id, ca, cert, expiresAt, endpoints }: Certificate,
  { user, file, privateKey: key }: Record<"user" | "file" | "privateKey", string>,
  { output, namespace }: NamespacedOptions,
): Promise<void> {
  writePrivateFile(file, wholeConfig(endpoints, { ca, cert, key }, namespace));
  await print(output, { user, id, expiresAt, config: file }, () => [
    `${file} has the certificate ${id} of ${user}, and its key: pass it on privately.`,
    `Its holder runs "tend context add NAME ${file}".`,
  ]);
}

function refuseIfThere(file: string): void {
  if (!existsSync(file)) return;
  throw new Problem({
    code: "AlreadyExists",
    message: `${file} exists already`,
    remedy: "Name another file.",
  });
}

async function credentials(user: string | undefined, options: ClusterOptions): Promise<void> {
  const items = await withClient(options, (client) => client.users.credentials(user));
  const rows = items.map((it) => [
    it.user,
    it.id,
    it.kind,
    it.expiresAt,
    it.issuedBy,
    oneLine(it.note),
  ]);
  await print(options.output, { items }, () =>
    formatTable(["USER", "ID", "KIND", "EXPIRES", "ISSUED BY", "NOTE"], rows),
  );
}

async function revoke(
  user: string,
  id: string | undefined,
  options: ClusterOptions,
): Promise<void> {
  // An unset variable in a script must not revoke more than was meant.
  if (user === "" || id === "") {
    const remedy = "Name the User, and leave the id out to revoke all that it has.";
    throw new Problem({ code: "Usage", message: "the name or the id is empty", remedy });
  }
  const ids = await withClient(options, (client) => client.users.revoke(user, id));
  await print(options.output, { user, ids }, () => [
    id === undefined
      ? `Revoked the ${ids.length} credentials of ${user}, and its logins so far.`
      : `Revoked ${ids.join(", ")} of ${user}.`,
  ]);
}
