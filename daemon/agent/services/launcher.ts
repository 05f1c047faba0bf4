// Starts and stops what one instance runs. Once it has started here, that needs no cluster.
import type { Endpoint } from "../../../apis/address.ts";
import { Component, secretsOf, type ComponentSpec } from "../../../apis/kinds/component.ts";
import type { Isolation } from "../../../apis/kinds/service.ts";
import { Problem } from "../../../apis/problem.ts";
import type { Connection } from "../../../client/connection.ts";
import { splitId } from "../../state/records.ts";
import { specIn } from "../../state/world.ts";
import type { Networks } from "../network/networks.ts";
import type { Provisioner } from "../provisioner.ts";
import { fetchSecrets } from "../secrets.ts";
import type { Dossier, SecretValues } from "./dossier.ts";
import { Lodging } from "./lodging.ts";
import type { Pantry } from "./pantry.ts";

export interface LauncherParts {
  isolation: Isolation;
  connection: Connection;
  provisioner: Provisioner;
  pantry: Pantry;
  networks: Networks;
}

export abstract class Launcher {
  readonly lodging: Lodging | undefined;
  readonly dossier: Dossier;
  readonly spec: ComponentSpec;
  protected readonly parts: LauncherParts;

  constructor(parts: LauncherParts, dossier: Dossier) {
    const { assignment } = dossier.kept;
    const { network } = assignment;
    this.parts = parts;
    this.dossier = dossier;
    this.spec = specIn(Component, { body: assignment.component });
    this.lodging =
      network && parts.isolation === "container"
        ? new Lodging(parts.networks, { ...assignment, network })
        : undefined;
  }

  abstract get isRunning(): boolean;

  /** Undefined before it has started, and if it has lost its place on its Network. */
  abstract get endpoint(): Endpoint | undefined;

  /** Returns false if the signal cut the wait short, and it may still run. */
  abstract stop(graceMs: number, signal: AbortSignal): Promise<boolean>;

  async preload(): Promise<void> {
    const { dossier, spec } = this;
    const { service, component } = dossier.kept.assignment;
    await this.parts.pantry.preload({ ...component, service }, spec);
    if (!dossier.kept.secrets) await dossier.note({ secrets: await this.fetchSecrets() });
  }

  /** Gives up what it has kept between its starts. */
  async vacate(): Promise<void> {
    await this.lodging?.moveOut();
  }

  protected get appFolder(): string {
    return this.parts.pantry.appFolderOf(this.dossier.kept.assignment.component);
  }

  protected get environment(): [name: string, value: string | undefined][] {
    const { assignment, secrets = [] } = this.dossier.kept;
    const own = Array.from(this.spec.env ?? [], ([name, given]): [string, string | undefined] => {
      if (typeof given === "string") return [name, given];
      const found = secrets.find(([secret, key]) => secret === given.secret && key === given.key);
      return [name, found?.[2]];
    });
    return [
      ["TEND_VERSION", assignment.version],
      ["TEND_INSTANCE", `${assignment.number}`],
      ...own,
    ];
  }

  /** Of a Secret that it names only in `env`, it gets only those values. */
  private async fetchSecrets(): Promise<SecretValues> {
    const { spec } = this;
    const names = secretsOf(spec);
    if (names.length === 0) return [];
    const { namespace } = splitId(this.dossier.kept.assignment.service);
    const views = await fetchSecrets(this.parts.connection, namespace);
    const wanted = [...(spec.env?.values() ?? [])].filter((it) => typeof it !== "string");

    return names.flatMap((name) => {
      const { values, problem } = views.find((view) => view.name === name) ?? {};
      if (problem) throw new Problem(problem);
      const keys = wanted.filter(({ secret }) => secret === name).map(({ key }) => key);
      const missing = keys.find((key) => !values?.some((it) => it.key === key));
      if (!values || missing !== undefined) {
        const message = `there is no ${values ? `key "${missing}" in the ` : ""}Secret "${name}"`;
        throw new Problem({ code: "NotFound", message, remedy: "Add it." });
      }
      return values
        .filter(({ key }) => spec.secrets.includes(name) || keys.includes(key))
        .map(({ key, value }): SecretValues[number] => [name, key, value]);
    });
  }
}
