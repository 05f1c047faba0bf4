import { existsSync } from "node:fs";
import { chmod, mkdir, open, readdir, rename, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { digestOf } from "../../../apis/digest.ts";
import { NodeServices } from "../../../apis/generated/tend/v1alpha/services_pb.ts";
import type { ComponentSpec } from "../../../apis/kinds/component.ts";
import { EXECUTABLES } from "../../../apis/manifests/places.ts";
import { Problem } from "../../../apis/problem.ts";
import { Verbatim } from "../../../apis/values/value.ts";
import type { Connection } from "../../../client/connection.ts";
import type { Assignment } from "../../services/entries.ts";
import { parseRecord } from "../../state/records.ts";
import type { Provisioner } from "../provisioner.ts";

const ARCHIVE = /\.(?:zip|tar|t[gx]z|tar\.(?:gz|xz|zst|bz2))$/i;
const [FOR_PROGRAMS, FOR_FILES] = [0o755, 0o644];

export interface PantryParts {
  folder: string;
  connection: Connection;
  /** One to itself, so that a slow download holds up no restart. */
  provisioner: Provisioner;
}

/** A node's copies of Components, each in a folder that is named by its uuid, and appears whole. */
export class Pantry {
  private readonly parts: PantryParts;
  private readonly arriving = new Map<string, Promise<void>>();

  constructor(parts: PantryParts) {
    this.parts = parts;
  }

  appFolderOf({ component }: Assignment): string {
    return join(this.parts.folder, component.uuid, "app");
  }

  async preload(assignment: Assignment, spec: ComponentSpec): Promise<void> {
    const { uuid } = assignment.component;
    if (existsSync(this.appFolderOf(assignment))) return;
    const arrival =
      this.arriving.get(uuid) ??
      this.fetch(assignment, spec).finally(() => this.arriving.delete(uuid));
    this.arriving.set(uuid, arrival);
    await arrival;
  }

  /** Removes those that no instance needs. */
  async tidy(isNeeded: (uuid: string) => boolean): Promise<void> {
    const { folder } = this.parts;
    for (const name of existsSync(folder) ? await readdir(folder) : []) {
      if (isNeeded(name) || this.arriving.has(name)) continue;
      // An instance that comes meanwhile must not find half of it.
      const doomed = join(folder, name.startsWith(".") ? name : `.${name}`);
      await rename(join(folder, name), doomed);
      await rm(doomed, { recursive: true, force: true });
    }
  }

  private async fetch(assignment: Assignment, spec: ComponentSpec): Promise<void> {
    const { uuid, files: { [EXECUTABLES]: list, ...files } = {} } = assignment.component;
    const draft = join(this.parts.folder, uuid, "draft");
    await rm(draft, { recursive: true, force: true });
    await makeFolder(draft, draft);
    const steps = [...pullSteps(spec), ...downloadSteps(spec, draft)];
    if (steps.length > 0) {
      await this.parts.provisioner.apply({ name: "preload", spec: { mode: "manual", steps } });
    }

    const programs = list && parseRecord<string[]>(await this.contentOf(assignment, list));
    for (const [file, digest] of Object.entries(files)) {
      const path = join(draft, file);
      await makeFolder(dirname(path), draft);
      await rm(path, { force: true });
      const mode = programs?.includes(file) ? FOR_PROGRAMS : FOR_FILES;
      await writeDurably(path, await this.contentOf(assignment, digest), mode);
    }
    await rename(draft, this.appFolderOf(assignment));
  }

  private async contentOf({ service }: Assignment, digest: string): Promise<Buffer> {
    const { connection } = this.parts;
    const { content } = await connection.call(NodeServices.method.fetchFile, { service, digest });
    if (digestOf(content) === digest) return Buffer.from(content);
    const message = `the content fetched for ${digest} has another digest`;
    throw new Problem({ code: "Environment", message, remedy: "It is fetched again." });
  }
}

function pullSteps({ image }: ComponentSpec): object[] {
  if (image === undefined) return [];
  const command = {
    run: "podman pull --quiet {{ image }}",
    unless: "podman image exists {{ image }}",
  };
  return [{ command, vars: { image: new Verbatim(image) } }];
}

function downloadSteps({ url, checksum }: ComponentSpec, draft: string): object[] {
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
