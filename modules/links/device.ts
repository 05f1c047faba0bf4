// What all virtual network devices have in common. A device's id is its name.
import { Problem } from "../../apis/problem.ts";
import { mergeFields, type Change, type ChangeView } from "../../engine/module/index.ts";
import type { Host, ResourceKind } from "../../engine/module/index.ts";
import { addressesOf, isUp, readLink, runBatch, type Link } from "./ip.ts";

export interface Device {
  addresses: string[];
  mtu: number;
  isUp: boolean;
}

/** What sets one type of device apart. `Own` is its part of the state, and `Details` what `ip` lists. */
export interface DeviceType<Own, Details = unknown, Options = unknown> {
  name: string;
  /** What `ip` may call it. */
  listedAs: string[];
  read(link: Link<Details>, host: Host): Own | Promise<Own>;
  create(name: string, state: Own & Device, host: Host): Promise<void>;
  /** `before` is null for a device that is new. */
  configure?(change: Reconfiguration<Own & Device>, host: Host, options?: Options): Promise<void>;
  /** Whether the kernel cannot make this change to a device that exists. */
  needsReplacing?(before: Own & Device, after: Own & Device): boolean;
  afterRemoval?(name: string, host: Host): Promise<void>;
  describe(state: Own): string[];
}

export type Reconfiguration<State> = Change<State> & { after: State };

export function deviceKind<Own, Details, Options>(
  type: DeviceType<Own, Details, Options>,
): ResourceKind<Own & Device, Options> {
  type State = Own & Device;

  async function read(name: string, host: Host): Promise<State | null> {
    const link = await readLink<Details>(name, host);
    if (!link) return null;
    if (!type.listedAs.includes(link.linkinfo?.info_kind ?? "")) throw ofAnotherType(name, type);
    const common = { addresses: addressesOf(link), mtu: link.mtu, isUp: isUp(link) };
    return { ...(await type.read(link, host)), ...common };
  }

  async function remove(name: string, host: Host): Promise<void> {
    if (await readLink(name, host)) await runBatch(["ip"], [`link delete dev ${name}`], host);
    await type.afterRemoval?.(name, host);
  }

  async function write(change: Change<State>, host: Host, options?: Options): Promise<void> {
    const { id, after } = change;
    const isKept = change.before && after && !type.needsReplacing?.(change.before, after);
    const before = isKept ? change.before : null;
    if (change.before && !isKept) await remove(id, host);
    if (!after) return;
    if (!before) await type.create(id, after, host);
    try {
      await runBatch(["ip"], settingsOf({ id, before, after }), host);
      await type.configure?.({ id, before, after }, host, options);
    } catch (error) {
      if (!before) await remove(id, host);
      throw error;
    }
  }

  const describe = (state: State): string[] => [
    ...state.addresses.map((address) => `address ${address}`),
    `mtu ${state.mtu}`,
    ...(state.isUp ? [] : ["down"]),
    ...type.describe(state),
  ];
  return {
    name: type.name,
    read,
    write,
    view: (change) => viewAsLines(type.name, change, describe),
    undo: { merge: removingWhatWasMade },
  };
}

export function viewAsLines<State>(
  what: string,
  { id, before, after }: Change<State>,
  describe: (state: State) => string[],
): ChangeView {
  const contentOf = (state: State | null): Buffer | null =>
    state === null ? null : Buffer.from(`${describe(state).join("\n")}\n`);
  const verb = before ? (after ? "change" : "remove") : "new";
  return {
    lines: [`${verb} ${what} ${id}`],
    contents: { before: contentOf(before), after: contentOf(after) },
  };
}

/** The kernel fills in what a step leaves open, which is no reason to keep what that step made. */
export function removingWhatWasMade<State>(
  { before, after }: Change<State>,
  current: State | null,
): State | null | undefined {
  return before === null ? null : mergeFields<State | null>(before, after, current);
}

function settingsOf({ id, before, after }: Reconfiguration<Device>): string[] {
  const old = before?.addresses ?? [];
  const dropped = old.filter((address) => !after.addresses.includes(address));
  return [
    // Deleting one address may take others of its subnet along, so all are set anew.
    ...(dropped.length > 0 ? [`address flush dev ${id}`] : []),
    ...after.addresses.map((address) => `address replace ${address} dev ${id}`),
    `link set dev ${id} mtu ${after.mtu} ${after.isUp ? "up" : "down"}`,
  ];
}

function ofAnotherType(name: string, type: { name: string }): Problem {
  return new Problem({
    code: "Refused",
    message: `${name} is already a device, but no ${type.name}`,
    remedy: "Choose another name, or remove that device.",
  });
}
