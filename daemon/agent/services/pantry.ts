import { randomUUID } from "node:crypto";
import { existsSync, renameSync } from "node:fs";
import { chmod, mkdir, open, readdir, rename, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { digestOf } from "../../../apis/digest.ts";
import { NodeServices } from "../../../apis/generated/tend/v1alpha/services_pb.ts";
import type { ComponentSpec } from "../../../apis/kinds/component.ts";
import { EXECUTABLES } from "../../../apis/manifests/places.ts";
import { Problem } from "../../../apis/problem.ts";
import { Verbatim } from "../../../apis/values/value.ts";
import type { Connection } from "../../../client/connection.ts";
import { parseRecord, type Body } from "../../state/records.ts";
import type { Provisioner } from "../provisioner.ts";

const ARCHIVE = /\.(?:zip|tar|t[gx]z|tar\.(?:gz|xz|zst|bz2))$/i;
const [FOR_PROGRAMS, FOR_FILES] = [0o755, 0o644];

export interface PantryParts {
  folder: string;
  connection: Connection;
  /** One to itself, so that a slow download holds up no restart. */
  provisioner: Provisioner;
}

/** Files that belong together. Without a `service`, they are a Runtime's, or a source to be built. */
export interface Provisions extends Pick<Body, "files"> {
  uuid: string;
  service?: string;
}

type Extras = Pick<ComponentSpec, "image" | "url" | "checksum">;

/** A node's copies of Components and the like, each in a folder that is named by its uuid, and appears whole. */
export class Pantry {
  private readonly parts: PantryParts;
  private readonly arriving = new Map<string, Promise<void>>();

  constructor(parts: PantryParts) {
    this.parts = parts;
  }

  appFolderOf({ uuid }: Provisions): string {
    return join(this.parts.folder, uuid, "app");
  }

  async preload(provisions: Provisions, spec: Extras = {}): Promise<void> {
    const { uuid } = provisions;
    if (existsSync(this.appFolderOf(provisions))) return;
    const arrival =
      this.arriving.get(uuid) ??
      this.fetch(provisions, spec).finally(() => this.arriving.delete(uuid));
    this.arriving.set(uuid, arrival);
    await arrival;
  }

  /** For a copy that has turned out to be damaged. */
  async discard(provisions: Provisions): Promise<void> {
    await this.remove(provisions.uuid);
  }

  /** Removes those that no instance needs. */
  async tidy(isNeeded: (uuid: string) => boolean): Promise<void> {
    const { folder } = this.parts;
    for (const name of existsSync(folder) ? await readdir(folder) : []) {
      if (!isNeeded(name) && !this.arriving.has(name)) await this.remove(name);
    }
  }

  /** An instance that comes meanwhile must not find half of it. */
  private async remove(name: string): Promise<void> {
    const { folder } = this.parts;
    const doomed = join(folder, `.${randomUUID()}`);
    if (existsSync(join(folder, name))) renameSync(join(folder, name), doomed);
    await rm(doomed, { recursive: true, force: true });
  }

  private async fetch(provisions: Provisions, spec: Extras): Promise<void> {
    const { uuid, files: { [EXECUTABLES]: list, ...files } = {} } = provisions;
    const draft = join(this.parts.folder, uuid, "draft");
    await rm(draft, { recursive: true, force: true });
    await makeFolder(draft, draft);
    const steps = [...pullSteps(spec), ...downloadSteps(spec, draft)];
    if (steps.length > 0) {
      await this.parts.provisioner.apply({ name: "preload", spec: { mode: "manual", steps } });
    }

    const programs = list && parseRecord<string[]>(await this.contentOf(provisions, list));
    for (const [file, digest] of Object.entries(files)) {
      const path = join(draft, file);
      await makeFolder(dirname(path), draft);
      await rm(path, { force: true });
      const mode = programs?.includes(file) ? FOR_PROGRAMS : FOR_FILES;
      await writeDurably(path, await this.contentOf(provisions, digest), mode);
    }
    await rename(draft, this.appFolderOf(provisions));
  }

  private async contentOf({ service }: Provisions, digest: string): Promise<Buffer> {
    const { connection } = this.parts;
    const { content } = await connection.call(NodeServices.method.fetchFile, { service, digest });
    if (digestOf(content) === digest) return Buffer.from(content);
    const message = `the content fetched for ${digest} has another digest`;
    throw new Problem({ code: "Environment", message, remedy: "It is fetched again." });
  }
}

function pullSteps({ image }: Extras): object[] {
  if (image === undefined) return [];
  const command = {
    run: "podman pull --quiet {{ image }}",
    unless: "podman image exists {{ image }}",
  };
  return [{ command, vars: { image: new Verbatim(image) } }];
}

function downloadSteps({ url, checksum }: Extras, draft: string): object[] {
  if (url === undefined) return [];
  const name = basename(new URL(url).pathname) || "program";
  const source = { url: new Verbatim(url), checksum };
  if (!ARCHIVE.test(name)) {
    return [{ download: { ...source, path: new Verbatim(join(draft, name)), mode: "0755" } }];
  }
  const from = new Verbatim(join(dirname(draft), name));
  return [
    { download: { ...source, path: from } },
    { archive: { path: new Verbatim(draft), from, mode: "0755", fileMode: "0644" } },
    { command: { argv: ["rm", from] } },
  ];
}

/** Whatever the daemon's umask, since the instance's user has to get in. */
async function makeFolder(path: string, top: string): Promise<void> {
  await mkdir(path, { recursive: true });
  for (let folder = path; folder.length >= top.length; folder = dirname(folder)) {
    await chmod(folder, FOR_PROGRAMS);
  }
}

async function writeDurably(path: string, content: Buffer, mode: number): Promise<void> {
  const file = await open(path, "wx", mode);
  try {
    await file.writeFile(content);
    await file.chmod(mode);
    await file.sync();
  } finally {
    await file.close();
  }
}
