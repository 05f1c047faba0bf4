import { Option, type Command } from "commander";
import { DEFAULT_NAMESPACE } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import { keysToRotate } from "../../apis/secrets/generating.ts";
import { seal } from "../../apis/secrets/sealing.ts";
import { addCommand, addGroup, endpointOption, filesOption, namespaceOption } from "../options.ts";
import { stateFolder, withLocalOptions } from "../options.ts";
import type { ClusterOptions, LocalOptions, NamespacedOptions } from "../options.ts";
import { print } from "../output/data.ts";
import { say, warn } from "../output/terminal.ts";

interface SealOptions extends NamespacedOptions {
  filename?: string[];
  recipient?: string;
}

export function register(program: Command): void {
  const secret = addGroup(program, "secret", "Seal values for git, and rotate values and keys", [
    "tend secret seal db password < password.txt",
    "tend secret rotate db",
  ]);

  const recipient = new Option("--recipient <key>", "seal to this public key, with no cluster");
  addCommand(secret, "seal [name] [key]", "Encrypt a value, or a manifest's, for one Secret", [
    "tend secret seal db password < password.txt",
    "tend secret seal -f plain.yaml > db.yaml",
    'tend secret seal db password --recipient "$(cat cluster.age)"',
  ])
    .addOption(filesOption())
    .addOption(recipient.env("TEND_RECIPIENT"))
    .addOption(namespaceOption())
    .addOption(endpointOption())
    .action(sealCommand);

  addCommand(secret, "recipient", "Print the public key to which values are sealed", [
    "tend secret recipient > cluster.age",
    "tend secret recipient --local",
  ])
    .option(
      "--local",
      "print the one whose values --local opens for this user, and make it if need be",
    )
    .addOption(endpointOption().conflicts("local"))
    .action(async (options: ClusterOptions & LocalOptions) => {
      const { localRecipient } = await import("../local/key.ts");
      const key = await (options.local ? localRecipient() : recipientOf(options));
      await print(options.output, { recipient: key }, () => [key]);
    });

  const rotation = addCommand(secret, "rotate <name> [key...]", "Make generated values anew", [
    "tend secret rotate db",
    "tend secret rotate db password --local",
  ]);
  withLocalOptions(rotation).addOption(namespaceOption()).action(rotate);

  addCommand(secret, "rekey", "Replace the keys under which Secrets are stored", [
    "tend secret rekey",
  ])
    .addOption(endpointOption())
    .action(rekey);
}

async function recipientOf(options: ClusterOptions): Promise<string> {
  const { withClient } = await import("../connect.ts");
  return withClient(options, (client) => client.secrets.recipient());
}

async function sealCommand(
  name: string | undefined,
  key: string | undefined,
  options: SealOptions,
): Promise<void> {
  const { filename, namespace = DEFAULT_NAMESPACE, output } = options;
  if (filename && name === undefined) return sealManifests(filename, options);
  if (filename || name === undefined || key === undefined) {
    const remedy = "Name a Secret and a key, with the value on standard input; or else give -f.";
    throw new Problem({ code: "Usage", message: "what is to be sealed?", remedy });
  }
  const { readValue } = await import("../sealing.ts");
  const slot = { namespace, name, key };
  const value = await readValue(slot);
  const sealed = await seal(value, slot, options.recipient ?? (await recipientOf(options)));
  await print(output, { ...slot, sealed }, () => [sealed]);
}

async function sealManifests(paths: string[], options: SealOptions): Promise<void> {
  const { readSecrets, sealedManifest } = await import("../sealing.ts");
  const secrets = await readSecrets(paths, options.namespace);
  const recipient = options.recipient ?? (await recipientOf(options));
  const items = await Promise.all(secrets.map((secret) => sealedManifest(secret, recipient)));
  if (options.output === "json") return print("json", { items });
  for (const [index, item] of items.entries()) {
    if (index > 0) say("---");
    await print("yaml", item);
  }
}

async function rotate(
  name: string,
  asked: string[],
  options: NamespacedOptions & LocalOptions,
): Promise<void> {
  const { namespace = DEFAULT_NAMESPACE, local, stateDir = stateFolder("local") } = options;
  const request = { namespace, name, keys: asked };
  const { withClient } = await import("../connect.ts");
  const keys = local
    ? await forgetLocally(stateDir, request)
    : await withClient(options, (client) => client.secrets.rotate(request));
  const next = local
    ? "the next apply makes new values"
    : "its continuous readers run by themselves";
  await print(options.output, { namespace, name, keys }, () => [
    `secret/${name} rotated (${keys.join(", ")}); ${next}`,
  ]);
}

async function forgetLocally(
  folder: string,
  { namespace, name, keys }: { namespace: string; name: string; keys: string[] },
): Promise<string[]> {
  const { GeneratedValues } = await import("../local/generated-values.ts");
  const { lockFolder } = await import("../../daemon/home/lock.ts");
  const unlock = await lockFolder(folder);
  try {
    const file = new GeneratedValues(folder, namespace, name);
    const kept = file.read();
    const spent = keysToRotate(name, kept, keys);
    file.write(new Map([...kept].filter(([key]) => !spent.has(key))));
    return [...spent.keys()];
  } finally {
    unlock();
  }
}

async function rekey(options: ClusterOptions): Promise<void> {
  const { withClient } = await import("../connect.ts");
  const result = await withClient(options, (client) => client.secrets.rekey());
  const { keyNumber, secrets, absentPeers } = result;
  for (const peer of absentPeers)
    warn(`${peer} is away, and fetches the new root key on its return`);
  await print(options.output, result, () => [
    `${secrets} ${secrets === 1 ? "Secret is" : "Secrets are"} now under key ${keyNumber}.`,
    "The root key is new too: replace any copy that you keep of pki/root.key.",
  ]);
}
