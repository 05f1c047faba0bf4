// What passes between a node and a control peer about Networks. What a node says ends up in other
// nodes' commands, so each field is checked on its way in.
import { ipAddress } from "../../apis/ipv4.ts";
import { MOST_USES } from "../../apis/kinds/serving.ts";
import { fields, flag, listOf, matching, wholeNumber } from "../../apis/schema/fields.ts";
import type { Infer, Schema } from "../../apis/schema/fields.ts";
import { WIREGUARD_KEY } from "../../modules/links/wireguard-keys.ts";
import { shortText, token } from "../node-reports.ts";
import type { Layout } from "./layout.ts";
import type { ServiceRecord } from "./records.ts";

export const HIGHEST_INSTANCE = 65_535;
/** For each policy of a service, and each instance. */
export const MOST_ADDRESSES = 8;

const LABEL = "[a-z\\d](?:[a-z\\d-]{0,61}[a-z\\d])?";

export interface News {
  /** After a restore, nodes leave no Network until an operator has had a look. */
  isHeld: boolean;
  /** All that the node is on. */
  networks: NetworkNews[];
}

export interface NetworkNews {
  name: string;
  /** If it is new, or has changed. */
  layout?: Layout;
  /** Whether `services` takes the place of all that were known. */
  isWhole: boolean;
  services: [service: string, record: ServiceRecord | null][];
}

/** `NAME.NAMESPACE`, of which the second may be left out if `isLoose`. */
export function serviceName({ isLoose = false } = {}): Schema<string> {
  return matching(
    new RegExp(`^${LABEL}(?:\\.${LABEL})${isLoose ? "?" : ""}$`),
    "a service's name",
    'Write NAME or NAME.NAMESPACE, each of up to 63 small letters, digits and "-".',
  );
}

function fewAddresses(): Schema<string[]> {
  return listOf(ipAddress()).refine((list) => list.length <= MOST_ADDRESSES, "there are too many");
}

const port = wholeNumber(1, 65_535).optional();

export const REPORT = fields({
  tunnel: fields({
    publicKey: matching(WIREGUARD_KEY, "a WireGuard key", "Remove its key file.").optional(),
    linkMtu: wholeNumber(0),
    host: ipAddress().optional(),
    port,
    listenPort: port,
  }).optional(),
  setUp: fields({
    layout: shortText(),
    problem: fields({ code: shortText(), message: shortText(), remedy: shortText() }).optional(),
  }).optional(),
});

const INSTANCE = {
  service: serviceName(),
  number: wholeNumber(0, HIGHEST_INSTANCE),
  token: token(),
};

const ADDRESSES = fields({
  roundRobin: fewAddresses(),
  closest: fewAddresses(),
  instance: fewAddresses(),
});

export const WITHDRAWAL = fields(INSTANCE);

export const ANNOUNCEMENT = fields({
  ...INSTANCE,
  address: ipAddress(),
  failure: shortText().optional(),
  uses: listOf(serviceName())
    .refine((list) => list.length <= MOST_USES, "there are too many")
    .optional(),
  pins: ADDRESSES,
  /** Whether it is an instance of a Service, which raises Events of its own. */
  isManaged: flag().optional(),
  /** What it had, which it gets again if nobody else has it by now. */
  had: ADDRESSES.optional(),
  /** Without one it has just been deployed, and takes the place of any other with its number. */
  turn: wholeNumber(1).optional(),
});

export type Report = Infer<typeof REPORT>;
export type Withdrawal = Infer<typeof WITHDRAWAL>;
export type Announcement = Infer<typeof ANNOUNCEMENT>;
export type Pins = Announcement["pins"];
