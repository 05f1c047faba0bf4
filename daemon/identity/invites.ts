import { createPublicKey, randomUUID } from "node:crypto";
import { joinHostPort } from "../../apis/address.ts";
import { digestOf } from "../../apis/digest.ts";
import { Node } from "../../apis/kinds/node.ts";
import type { Place } from "../../apis/kinds/node.ts";
import { Problem } from "../../apis/problem.ts";
import type { Labels } from "../../apis/selector.ts";
import type { Home } from "../home/home.ts";
import { DEFAULT_PORT, etcdUrls, HOME_FORMAT } from "../home/settings.ts";
import type { Enrolment, StoreSettings } from "../home/settings.ts";
import { putObject } from "../objects/edits.ts";
import { INVITES, parseRecord, serializeRecord } from "../state/records.ts";
import type { InviteRecord, ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { specIn, type World } from "../state/world.ts";
import type { Proposal, Writer } from "../state/writer.ts";
import { issueCredentials } from "./certificates.ts";
import { enrol, type NodeKeys } from "./enrolment.ts";
import type { Keyring } from "./keyring.ts";
import { nodeRecordOf } from "./node-record.ts";
import { encodeToken } from "./token.ts";

const DAY_MS = 86_400_000;
const DEFAULT_LIFE_MS = 3_600_000;
const LONGEST_LIFE_MS = 30 * DAY_MS;
const ASK_FOR_ANOTHER = 'Get a new one with "tend invite".';

export interface Application extends Place {
  name: string;
  publicKeys: NodeKeys;
  attempt: string;
}

/** Lets nodes in: an operator invites, and the invitation is spent by one node. */
export class Invites {
  private readonly home: Home;
  private readonly state: State;
  private readonly writer: Writer;
  private readonly keyring: () => Promise<Keyring>;

  constructor(home: Home, state: State, writer: Writer, keyring: () => Promise<Keyring>) {
    this.home = home;
    this.state = state;
    this.writer = writer;
    this.keyring = keyring;
  }

  async create(
    roles: string[],
    labels: Labels,
    lifeMs = DEFAULT_LIFE_MS,
  ): Promise<{ token: string; expiresAt: string }> {
    // Finds bad roles and labels now, rather than when the token is used.
    nodeRecordOf({ name: "invited", address: "localhost", port: DEFAULT_PORT, roles, labels });
    if (roles.includes("control") && this.home.settings.store?.backend === "embedded") {
      throw refusal("the embedded store has one control peer", "Invite it with --roles work.");
    }
    if (lifeMs > LONGEST_LIFE_MS) throw refusal("a token lasts 30d at most", "Shorten --ttl.");

    await this.state.sync();
    const id = randomUUID();
    const expiresAt = new Date(Date.now() + lifeMs).toISOString();
    // The certificate outlasts the invitation, so that a late node is told why it is refused.
    const subject = { name: id, kind: "invite", lifeMs: lifeMs + DAY_MS } as const;
    const credentials = await issueCredentials((await this.keyring()).authority, subject);
    const value = serializeRecord({ roles, labels, expiresAt } satisfies InviteRecord);
    await this.state.commit({
      guards: [],
      operations: [{ kind: "put", key: INVITES + id, value }],
    });

    const endpoints = peersOf(this.state.world).map(({ address }) => address);
    return { token: encodeToken({ endpoints, credentials, expiresAt }), expiresAt };
  }

  async spend(id: string, application: Application): Promise<Enrolment> {
    const { home, state } = this;
    Object.values(application.publicKeys).forEach(refuseOddKey);
    const node = await this.writer.write("", (world) => this.admit(world, id, application));

    const spec = specIn(Node, node);
    const { name, uuid } = node.metadata;
    const isOutside = home.settings.store?.backend === "outside";
    const issuer = {
      keyring: await this.keyring(),
      rootKey: home.key("root").toString("base64"),
      outsideCredentials: isOutside ? home.storeCredentials : undefined,
    };
    const settings = {
      format: HOME_FORMAT,
      cluster: home.settings.cluster,
      name,
      ...spec,
      peers: peersOf(state.world).filter((peer) => peer.name !== name),
      store: spec.roles.includes("control") ? this.storeSettingsFor(name) : undefined,
    };
    return enrol(issuer, settings, uuid, application.publicKeys);
  }

  /** The Node is made in the same transaction that spends the invitation. */
  private async admit(
    world: World,
    id: string,
    application: Application,
  ): Promise<Proposal<ObjectRecord>> {
    const entry = await this.state.store.get(INVITES + id);
    const invite = entry && parseRecord<InviteRecord>(entry.value);
    if (!invite || invite.expiresAt < new Date().toISOString()) {
      throw denial("this join token has expired");
    }
    const request = digestOf(JSON.stringify(application));
    if (invite.spentBy) {
      // Only the node that used it knows the attempt, and it asks again only if the answer was lost.
      const made = world.find(Node, "", application.name);
      const isRepeat = invite.spentBy.request === request && application.attempt !== "";
      if (isRepeat && made?.metadata.uuid === invite.spentBy.node)
        return { operations: [], answer: made };
      throw denial("this join token has been used already");
    }

    const node = nodeRecordOf({ ...application, roles: invite.roles, labels: invite.labels });
    refuseClash(world, application);
    const spentBy = { request, node: node.metadata.uuid };
    return {
      guards: [{ key: entry.key, modRevision: entry.modRevision }],
      operations: [await putObject(this.state, node)],
      beside: [{ kind: "put", key: entry.key, value: serializeRecord({ ...invite, spentBy }) }],
      answer: node,
    };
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

function refuseClash(world: World, { name, address, port }: Application): void {
  for (const other of world.list(Node)) {
    const spec = specIn(Node, other);
    const taken = other.metadata.name;
    const remedy = `If that node is gone, run "tend delete node ${taken}". The token is still good.`;
    if (taken === name) {
      throw refusal(
        `a node named "${name}" has joined already`,
        `Choose another --name. ${remedy}`,
      );
    }
    if (spec.address === address && spec.port === port) {
      const message = `${taken} is at ${joinHostPort(address, port)} already`;
      throw refusal(message, `Choose another --address or --port. ${remedy}`);
    }
  }
}

function refuseOddKey(publicKey: string): void {
  try {
    if (createPublicKey(publicKey).asymmetricKeyType === "ec") return;
  } catch {
    // Refused below, like a key of another type.
  }
  throw refusal("a node's public keys must be ECDSA, in PEM", 'Join with "tend join".');
}

function refusal(message: string, remedy: string): Problem {
  return new Problem({ code: "Refused", message, remedy });
}

function denial(message: string): Problem {
  return new Problem({ code: "Denied", message, remedy: ASK_FOR_ANOTHER });
}
