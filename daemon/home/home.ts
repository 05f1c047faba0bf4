import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { joinHostPort } from "../../apis/address.ts";
import type { Credentials } from "../../apis/identity.ts";
import { writePrivateFile } from "../../apis/private-file.ts";
import { messageOf, Problem } from "../../apis/problem.ts";
import { Notifier } from "../../apis/waiting.ts";
import type { ThreadSettings } from "../agent/engine-messages.ts";
import { CredentialFiles } from "./credential-files.ts";
import { lockFolder } from "./lock.ts";
import { HOME_FORMAT, type Enrolment, type NodeSettings } from "./settings.ts";

const SETTINGS_FILE = "node.json";

/** What only a control peer has. */
const CONTROL_FILES = [
  ...["etcd", "etcd.voter", "store", "git"],
  ...["root.key", "keyring", "offered", "store.pem", "outside.pem"].map((it) => join("pki", it)),
];

/** A node's data folder: who it is, its keys, and the folders of its parts. */
export class Home {
  readonly folder: string;
  readonly credentials: CredentialFiles;
  /** For the etcd that the cluster runs, and for an outside one. */
  readonly memberCredentials: CredentialFiles;
  readonly outsideCredentials: CredentialFiles;
  /** Tells of new settings or keys. */
  readonly changed = new Notifier();
  private current: NodeSettings;

  private constructor(folder: string, settings: NodeSettings) {
    this.folder = resolve(folder);
    this.current = settings;
    this.credentials = new CredentialFiles(this.path("pki", "node"));
    this.memberCredentials = new CredentialFiles(this.path("pki", "store"));
    this.outsideCredentials = new CredentialFiles(this.path("pki", "outside"));
  }

  static exists(folder: string): boolean {
    return existsSync(join(folder, SETTINGS_FILE));
  }

  static refuseIfTaken(folder: string): void {
    if (!Home.exists(folder)) return;
    throw new Problem({
      code: "AlreadyExists",
      message: `${folder} already belongs to a node`,
      remedy: 'Start it with "tend daemon", or choose another --data-dir.',
    });
  }

  /** `extras` are further files. The settings are written last, so a half-made home is none. */
  static create(
    folder: string,
    enrolment: Enrolment,
    extras: Record<string, string | Uint8Array> = {},
  ): Home {
    const home = new Home(folder, enrolment.settings);
    home.writeKeys(enrolment, { isNewPeer: true });
    for (const [name, content] of Object.entries(extras))
      writePrivateFile(home.path(name), content);
    home.save(enrolment.settings);
    return home;
  }

  static open(folder: string): Home {
    if (!Home.exists(folder)) {
      throw new Problem({
        code: "NotFound",
        message: `${folder} is not a node's data folder`,
        remedy: 'Run "tend init" or "tend join" first, with the same --data-dir.',
      });
    }
    return new Home(folder, readSettings(join(folder, SETTINGS_FILE)));
  }

  /** For whoever may change it. It is read anew under the lock, as the last holder may have. */
  static async lock(folder: string): Promise<{ home: Home; unlock: () => void }> {
    Home.open(folder);
    const unlock = await lockFolder(folder);
    return { home: Home.open(folder), unlock };
  }

  /** The same folder under settings that are not saved. */
  supposing(changes: Partial<NodeSettings>): Home {
    return new Home(this.folder, { ...this.settings, ...changes });
  }

  get settings(): NodeSettings {
    return this.current;
  }

  get isControl(): boolean {
    return this.settings.roles.includes("control");
  }

  /** A demoted node keeps them until all of its control peer has stopped. */
  get hasControlKeys(): boolean {
    return existsSync(this.path("pki", "root.key"));
  }

  get endpoint(): string {
    return joinHostPort(this.settings.address, this.settings.port);
  }

  get listenHost(): string {
    return this.settings.listen ?? this.settings.address;
  }

  get storeCredentials(): Credentials {
    const isOutside = this.settings.store?.backend === "outside";
    return isOutside ? this.outsideCredentials : this.memberCredentials;
  }

  get rootKey(): Buffer {
    return Buffer.from(readFileSync(this.path("pki", "root.key"), "utf8"), "base64");
  }

  get gossipKeys(): Buffer[] {
    const lines = readFileSync(this.path("pki", "gossip.key"), "utf8").trim().split("\n");
    return lines.map((line) => Buffer.from(line, "base64"));
  }

  get engineSettings(): ThreadSettings {
    const node = this.settings.name;
    return { node, stateFolder: this.path("engine"), contentFolder: this.path("content") };
  }

  path(...parts: string[]): string {
    return join(this.folder, ...parts);
  }

  /** Takes new certificates and roles. How a control peer reaches its store stays its own affair. */
  renew(enrolment: Enrolment): void {
    const { roles, peers, store } = enrolment.settings;
    const isNewPeer = enrolment.control !== undefined && !this.isControl;
    if (isNewPeer) this.dropControlFiles();
    this.writeKeys(enrolment, { isNewPeer });
    const own =
      isNewPeer || !enrolment.control ? { store, wasPromoted: isNewPeer || undefined } : {};
    this.save({ ...this.settings, roles, peers, ...own });
  }

  setGossipKeys(keys: string[]): void {
    const known = this.gossipKeys.map((key) => key.toString("base64"));
    if (known.join() === keys.join()) return;
    writePrivateFile(this.path("pki", "gossip.key"), keys.join("\n"));
    this.changed.notify();
  }

  save(settings: NodeSettings): void {
    writePrivateFile(this.path(SETTINGS_FILE), `${JSON.stringify(settings, null, 2)}\n`);
    this.current = settings;
    this.changed.notify();
  }

  /** For a node that is no control peer, and runs no part of one. */
  dropControlFiles(): void {
    const keys = readdirSync(this.path("pki")).map((name) => join("pki", name));
    const setAside = [...readdirSync(this.folder), ...keys].filter((it) => it.includes(".until-"));
    for (const name of [...CONTROL_FILES, ...setAside]) {
      rmSync(this.path(name), { recursive: true, force: true });
    }
  }

  private writeKeys(enrolment: Enrolment, { isNewPeer }: { isNewPeer: boolean }): void {
    const { credentials, gossipKeys, control } = enrolment;
    // The node's own certificate comes last, as that is what says whether a renewal is due.
    if (control) this.memberCredentials.write(control.storeCredentials);
    if (control && isNewPeer) {
      writePrivateFile(this.path("pki", "root.key"), control.rootKey);
      if (control.outsideCredentials) this.outsideCredentials.write(control.outsideCredentials);
    }
    writePrivateFile(this.path("pki", "gossip.key"), gossipKeys.join("\n"));
    this.credentials.write(credentials);
  }
}

function readSettings(path: string): NodeSettings {
  const text = readFileSync(path, "utf8");
  let settings: NodeSettings;
  try {
    settings = JSON.parse(text) as NodeSettings;
  } catch (error) {
    const message = `${path} is damaged: ${messageOf(error)}`;
    throw new Problem({ code: "Syntax", message, remedy: "Restore it, or join the node afresh." });
  }
  if (settings.format === HOME_FORMAT) return settings;
  throw new Problem({
    code: "Refused",
    message: `${path} has format ${settings.format}, and this tend knows only ${HOME_FORMAT}`,
    remedy: "Upgrade tend on this node.",
  });
}
