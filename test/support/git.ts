import { rmSync } from "node:fs";
import { join } from "node:path";
import type { RepositoryStatus } from "../../apis/kinds/repository.ts";
import { toPlain } from "../../apis/values/plain.ts";
import type { Client } from "../../client/client.ts";
import { git } from "../modules/repository.ts";
import { EVERYWHERE, manifest, object } from "./manifests.ts";
import { writeFiles } from "./temporary.ts";

/** A repository that a test commits to. Its folder is also its URL. */
export class Origin {
  readonly folder: string;

  constructor(folder: string) {
    this.folder = folder;
    writeFiles(folder, { ".keep": "" });
    this.git("init", "--initial-branch=main");
    this.git("config", "commit.gpgSign", "false");
  }

  git(...words: string[]) {
    return git(this.folder, ...words);
  }

  /** A file that is null is removed. */
  commit(files: Record<string, string | Uint8Array | null> = {}, ...flags: string[]) {
    for (const [path, content] of Object.entries(files)) {
      if (content === null) rmSync(join(this.folder, path), { recursive: true });
      else writeFiles(this.folder, { [path]: content });
    }
    this.git("add", "--all", "--force");
    this.git("commit", "--allow-empty", "--message", "A change", ...flags);
    return this.git("rev-parse", "HEAD");
  }
}

/** A namespace of a test's own, with a folder for its repositories and for what its nodes write. */
export class Tenant {
  readonly namespace: string;
  readonly folder: string;
  readonly api: Client;

  constructor(api: Client, folder: string, namespace: string) {
    this.api = api;
    this.namespace = namespace;
    this.folder = join(folder, namespace);
  }

  static async create(cluster: { api: Client; folder: string }, namespace: string) {
    await cluster.api.apply({ objects: [object("Namespace", namespace, EVERYWHERE)] });
    return new Tenant(cluster.api, cluster.folder, namespace);
  }

  origin(name = "infra") {
    return new Origin(join(this.folder, name));
  }

  path(name: string) {
    return join(this.folder, name);
  }

  apply(kind: string, name: string, spec: object) {
    return this.api.apply({ objects: [object(kind, name, spec, { namespace: this.namespace })] });
  }

  /** It polls too seldom to get ahead of the test. */
  async add(spec: object, name = "infra") {
    await this.apply("Repository", name, { url: this.path(name), every: "1h", ...spec });
    return this.sync(name);
  }

  /** Waits for the runs too. */
  async sync(name = "infra", approve?: string) {
    const { namespace, api } = this;
    const runs: string[] = [];
    let outcome;
    for await (const update of api.repositories.follow({ namespace, name, approve })) {
      outcome ??= update.outcome;
      for (const run of update.runs) runs.push((await api.follow(run)).taskBook);
    }
    const { status, changes } = outcome!;
    const changed = changes.map((it) => `${it.kind}/${it.name} ${it.action}`).sort();
    return { ...status, ...status.conditions[0]!, changed, runs: runs.sort() };
  }

  get(kind: string, name: string) {
    return this.api.get({ kind, namespace: this.namespace, name });
  }

  async status(name = "infra") {
    const { status } = await this.get("Repository", name);
    return (status && toPlain(status)) as RepositoryStatus | undefined;
  }

  async list(kind: string) {
    return (await this.api.list({ kind, namespace: this.namespace })).items;
  }

  async names(kind: string) {
    return (await this.list(kind)).map(({ metadata }) => metadata.name);
  }

  /** The types of git's Events, oldest first. */
  async events() {
    const revision = ({ metadata }) => Number(metadata.resourceVersion.split("-").at(-1));
    const events = (await this.list("Event")).sort((a, b) => revision(a) - revision(b));
    return events
      .map(({ spec }) => spec.get("type") as string)
      .filter((it) => it.startsWith("git/"));
  }
}

export const variable = (name: string, value: unknown = 1) =>
  manifest("Variable", name, { values: { [name]: value } });
export const taskBook = (name: string, steps: object[], spec: object = {}) =>
  manifest("TaskBook", name, { target: { nodes: ["n1"] }, drift: "ignore", steps, ...spec });
export const writing = (path: string, content: string) => ({ file: { path, content } });
export const variables = (...names: string[]) =>
  Object.fromEntries(names.map((name) => [`${name}.yaml`, variable(name)]));
