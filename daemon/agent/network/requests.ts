// The bodies that the local API takes.
import { ipAddress, isAddress, isRange } from "../../../apis/ipv4.ts";
import { objectName } from "../../../apis/kinds/metadata.ts";
import { MOST_USES } from "../../../apis/kinds/serving.ts";
import { DEFAULT_NAMESPACE } from "../../../apis/object.ts";
import {
  because,
  fields,
  listOf,
  matching,
  oneOf,
  parsedText,
} from "../../../apis/schema/fields.ts";
import { wholeNumber, type Infer } from "../../../apis/schema/fields.ts";
import { HIGHEST_INSTANCE, MOST_ADDRESSES, serviceName } from "../../network/messages.ts";

const network = objectName().optional();
const service = serviceName({ isLoose: true });

export function withNamespace(name: string, namespace = DEFAULT_NAMESPACE): string {
  return name.includes(".") ? name : `${name}.${namespace}`;
}

export const REGISTER = fields({
  subnetwork: parsedText(
    "a subnet",
    "Write its first address and its prefix, like 10.42.0.64/26.",
    (text) => (isRange(text) || isAddress(text) ? text : undefined),
  ),
});

export const UNREGISTER = fields({ network });

export const DEPLOY = fields({
  containerId: matching(
    /^[A-Za-z\d][\w.-]{0,252}$/,
    "a container's name or id",
    'Give it as "docker ps" shows it.',
  ),
  appName: service,
  instanceNumber: wholeNumber(0, HIGHEST_INSTANCE),
  nodeIp: ipAddress().optional(),
  nodePort: wholeNumber(1, 65_535).optional(),
  serviceIp: listOf(
    fields({ IpType: oneOf("RR", "Closest", "InstanceNumber"), Address: ipAddress() }),
  )
    .refine(
      (it) => it.length <= MOST_ADDRESSES,
      because("it is too long", `Give at most ${MOST_ADDRESSES}.`),
    )
    .default([]),
  uses: listOf(service)
    .refine((it) => it.length <= MOST_USES, because("it is too long", "Leave it out, to use all."))
    .optional(),
  network,
});

export const UNDEPLOY = fields({
  serviceName: matching(
    /^[a-z\d][a-z\d.-]{0,140}$/,
    "the name of an instance or a service",
    "Give the serviceName that the deploy answered with, or its appName.",
  ),
  network,
});

export type DeployRequest = Infer<typeof DEPLOY>;
export type UndeployRequest = Infer<typeof UNDEPLOY>;
