import { Config, CONFIG_NAME } from "../../apis/kinds/config.ts";
import { Problem } from "../../apis/problem.ts";
import { isMap, type Value } from "../../apis/values/value.ts";
import type { Client } from "../../client/client.ts";
import { remark, warn } from "../output/terminal.ts";
import { pollUntil } from "../polling.ts";
import { BROKER } from "./extras.ts";
import { amended, findObject, SYSTEM } from "./objects.ts";

const CONNECTING_MS = 60_000;
const BLANK_CONFIG = {
  kind: Config.name,
  metadata: { name: CONFIG_NAME, labels: {}, annotations: {} },
  spec: new Map(),
};

/** Points the Config at the broker of `system`, once that is up. A bus that uses another is left alone. */
export async function switchBusOn(client: Client): Promise<void> {
  const outputsOf = async (): Promise<Value | undefined> =>
    (await client.get({ kind: "Resource", ...SYSTEM, name: BROKER })).status?.get("outputs");
  // A status is written a moment after the operation has ended.
  await pollUntil(async () => isMap(await outputsOf()), CONNECTING_MS);
  const outputs = await outputsOf();
  const config = await findObject(client, { kind: Config.name, name: CONFIG_NAME });
  const earlier = config?.spec.get("bus");
  if (isMap(earlier) && earlier.get("secret") !== BROKER) {
    warn("the Config has an event bus already, which is left as it is");
    return;
  }
  const bus = new Map([...(isMap(earlier) ? earlier : []), ...(isMap(outputs) ? outputs : [])]);
  bus.set("secret", BROKER);
  await client.apply({ objects: [amended(config ?? BLANK_CONFIG, { bus })] });

  await pollUntil(async () => (await client.status()).bus?.isConnected ?? false, CONNECTING_MS);
  const { isConnected, reason } = (await client.status()).bus ?? {};
  if (!isConnected) throw notConnected(reason);
  remark("The event bus is connected");
}

function notConnected(reason = "it has not tried yet"): Problem {
  return new Problem({
    code: "Environment",
    message: `the event bus is switched on, but not connected: ${reason}`,
    remedy: 'See that the control peers can reach the broker\'s port, and look at "tend status".',
  });
}
