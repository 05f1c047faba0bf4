import { DEFAULT_NAMESPACE } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import { describeSplit } from "../../apis/traffic.ts";
import type { Client } from "../../client/client.ts";
import type { DeployProgress } from "../../client/services.ts";
import type { NamespacedOptions } from "../options.ts";
import { print } from "../output/data.ts";
import { asArguments } from "../output/restraints.ts";
import { colors, oneLine, say, warn } from "../output/terminal.ts";

export interface FollowOptions extends NamespacedOptions {
  wait: boolean;
}

/** Shows a deploy until it has ended, and throws if it has failed. Ctrl-C ends it. */
export async function followDeploy(
  client: Client,
  name: string,
  started: DeployProgress,
  { namespace = DEFAULT_NAMESPACE, output, wait }: FollowOptions,
): Promise<void> {
  const service = { namespace, name };
  const tell = (text: string): void => {
    if (output === "text") say(`${colors.bold(name)} ${oneLine(text)}`);
  };
  const giveUp = (): void => {
    // If this does not get through, the deploy ends all the same once nobody attends it.
    client.services.rollBack(service, { only: started.id }).catch(() => undefined);
  };
  started.warnings.forEach(warn);
  let last = started;
  if (wait && started.phase === "running") {
    process.once("SIGINT", giveUp);
    for await (last of client.services.follow(service, started.id)) {
      if (last.phase !== "failed") tell(last.message);
    }
    process.off("SIGINT", giveUp);
  } else
    tell(started.phase === "running" ? `has the deploy ${started.id} under way` : last.message);

  const { id, phase, message, traffic } = last;
  await print(output, { service: name, namespace, deploy: id, phase, message, traffic });
  if (phase !== "failed" || last === started) return;
  throw new Problem({
    code: "StepFailed",
    message: `the deploy ${id} of ${name} failed: ${message}`,
    remedy: `Traffic is as it was, with ${describeSplit(traffic)}. See "tend logs service/${asArguments(service)}".`,
  });
}
