import { joinHostPort } from "../../apis/address.ts";
import { Node } from "../../apis/kinds/node.ts";
import type { Home } from "../home/home.ts";
import { etcdUrls, HOME_FORMAT, type Enrolment, type StoreSettings } from "../home/settings.ts";
import type { ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { specIn, type World } from "../state/world.ts";
import { enrol, type NodeKeys } from "./enrolment.ts";
import type { Keyring } from "./keyring.ts";

/** Gives a node all that its Node entitles it to now, when it joins and whenever it renews. */
export class Registrar {
  private readonly home: Home;
  private readonly state: State;
  private readonly keyring: () => Promise<Keyring>;

  constructor(home: Home, state: State, keyring: () => Promise<Keyring>) {
    this.home = home;
    this.state = state;
    this.keyring = keyring;
  }

  async enrol(node: ObjectRecord, publicKeys: NodeKeys): Promise<Enrolment> {
    const { home, state } = this;
    const spec = specIn(Node, node);
    const { name, uuid } = node.metadata;
    const isOutside = home.settings.store?.backend === "outside";
    const issuer = {
      keyring: await this.keyring(),
      rootKey: home.rootKey.toString("base64"),
      lifeMs: state.world.settings.keys.certificateLife,
      outsideCredentials: isOutside ? home.outsideCredentials.read() : undefined,
    };
    const settings = {
      format: HOME_FORMAT,
      cluster: home.settings.cluster,
      name,
      ...spec,
      peers: peersOf(state.world).filter((peer) => peer.name !== name),
      store: spec.roles.includes("control") ? this.storeSettingsFor(name) : undefined,
    };
    return enrol(issuer, settings, uuid, publicKeys);
  }

  private storeSettingsFor(newcomer: string): StoreSettings | undefined {
    const { store } = this.home.settings;
    if (store?.backend !== "etcd") return store;
    const others = this.state.world.controlPeers.filter(({ name }) => name !== newcomer);
    const endpoints = others.map(({ spec }) => etcdUrls(spec).clientUrl);
    return { backend: "etcd", endpoints, electionMs: store.electionMs };
  }
}

export function peersOf(world: World): { name: string; address: string }[] {
  return world.controlPeers.map(({ name, spec }) => ({
    name,
    address: joinHostPort(spec.address, spec.port),
  }));
}
