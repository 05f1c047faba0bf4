import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { joinHostPort } from "../../apis/address.ts";
import type { Credentials } from "../../apis/identity.ts";
import { writePrivateFile } from "../../apis/private-file.ts";
import { messageOf, Problem } from "../../apis/problem.ts";
import type { ThreadSettings } from "../agent/engine-messages.ts";
import { HOME_FORMAT, type Enrolment, type NodeSettings } from "./settings.ts";

const SETTINGS_FILE = "node.json";

type Identity = "node" | "store";

/** A node's data folder: who it is, its keys, and the folders of its parts. */
export class Home {
  readonly folder: string;
  readonly settings: NodeSettings;

  private constructor(folder: string, settings: NodeSettings) {
    this.folder = resolve(folder);
    this.settings = settings;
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
  static create(folder: string, enrolment: Enrolment, extras: Record<string, string> = {}): Home {
    const { settings, credentials, gossipKey, control } = enrolment;
    const home = new Home(folder, settings);
    home.writeCredentials("node", credentials);
    writePrivateFile(home.path("pki", "gossip.key"), gossipKey);
    if (control) {
      home.writeCredentials("store", control.storeCredentials);
      writePrivateFile(home.path("pki", "root.key"), control.rootKey);
    }
    for (const [name, content] of Object.entries(extras))
      writePrivateFile(home.path(name), content);
    writePrivateFile(home.path(SETTINGS_FILE), `${JSON.stringify(settings, null, 2)}\n`);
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

  get isControl(): boolean {
    return this.settings.roles.includes("control");
  }

  get endpoint(): string {
    return joinHostPort(this.settings.address, this.settings.port);
  }

  get listenHost(): string {
    return this.settings.listen ?? this.settings.address;
  }

  get credentials(): Credentials {
    return this.readCredentials("node");
  }

  get storeCredentials(): Credentials {
    return this.readCredentials("store");
  }

  get engineSettings(): ThreadSettings {
    const node = this.settings.name;
    return { node, stateFolder: this.path("engine"), contentFolder: this.path("content") };
  }

  key(name: "gossip" | "root"): Buffer {
    return Buffer.from(readFileSync(this.path("pki", `${name}.key`), "utf8"), "base64");
  }

  path(...parts: string[]): string {
    return join(this.folder, ...parts);
  }

  credentialFiles(identity: Identity): Credentials {
    const file = (suffix: string): string => this.path("pki", identity + suffix);
    return { ca: file("-ca.crt"), cert: file(".crt"), key: file(".key") };
  }

  private readCredentials(identity: Identity): Credentials {
    const { ca, cert, key } = this.credentialFiles(identity);
    const read = (path: string): string => readFileSync(path, "utf8");
    return { ca: read(ca), cert: read(cert), key: read(key) };
  }

  private writeCredentials(identity: Identity, credentials: Credentials): void {
    const files = this.credentialFiles(identity);
    for (const part of ["ca", "cert", "key"] as const) {
      writePrivateFile(files[part], credentials[part]);
    }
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
