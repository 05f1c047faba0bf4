// Starts and stops one instance's program. Once it has started here, that needs no cluster.
import { readFileSync } from "node:fs";
import type { Endpoint } from "../../../apis/address.ts";
import { secretsOf, type ComponentSpec } from "../../../apis/kinds/component.ts";
import type { Isolation } from "../../../apis/kinds/service.ts";
import { Problem } from "../../../apis/problem.ts";
import { pause } from "../../../apis/waiting.ts";
import type { Connection } from "../../../client/connection.ts";
import { isRunning, markOf } from "../../../modules/programs/mark.ts";
import { splitId } from "../../runs/run-records.ts";
import type { Networks } from "../network/networks.ts";
import type { Provisioner } from "../provisioner.ts";
import { fetchSecrets } from "../secrets.ts";
import type { Dossier, SecretValues } from "./dossier.ts";
import { instanceBook, nameOfInstance, userOf } from "./instance-book.ts";
import { Lodging } from "./lodging.ts";
import { LOOPBACK, PortClaim } from "./loopback-ports.ts";
import type { Pantry } from "./pantry.ts";

const END_POLL_MS = 20;

export interface LauncherParts {
  isolation: Isolation;
  connection: Connection;
  provisioner: Provisioner;
  pantry: Pantry;
  networks: Networks;
}

export class Launcher {
  readonly lodging: Lodging | undefined;
  private readonly parts: LauncherParts;
  private readonly dossier: Dossier;
  private readonly spec: ComponentSpec;
  private readonly claim = new PortClaim();

  constructor(parts: LauncherParts, dossier: Dossier, spec: ComponentSpec) {
    const { assignment } = dossier.kept;
    const { network } = assignment;
    this.parts = parts;
    this.dossier = dossier;
    this.spec = spec;
    this.lodging =
      network && parts.isolation === "container"
        ? new Lodging(parts.networks, { ...assignment, network })
        : undefined;
  }

  get isRunning(): boolean {
    const { process } = this.dossier.kept;
    return process !== undefined && isRunning(process);
  }

  /** Undefined before its first start, and if it has lost its place on its Network. */
  get endpoint(): Endpoint | undefined {
    const { port } = this.dossier.kept;
    if (this.lodging) return this.lodging.endpoint;
    return port === undefined ? undefined : { host: LOOPBACK, port };
  }

  /** Takes back the port that it had under an earlier daemon. */
  async resume(): Promise<void> {
    const { port } = this.dossier.kept;
    if (port !== undefined && !this.lodging) await this.claim.resume(port);
  }

  /** Gives up its port, or its place on its Network. */
  async vacate(): Promise<void> {
    this.claim.release();
    await this.lodging?.moveOut();
  }

  async preload(): Promise<void> {
    const { dossier, spec } = this;
    await this.parts.pantry.preload(dossier.kept.assignment, spec);
    if (!dossier.kept.secrets) await dossier.note({ secrets: await this.fetchSecrets() });
  }

  async start(): Promise<void> {
    const { dossier, spec } = this;
    const { isolation, pantry, provisioner } = this.parts;
    const { assignment } = dossier.kept;
    if (spec.secrets.length > 0) {
      const uid = isolation === "container" ? userOf(assignment.service) : undefined;
      await dossier.layOutSecrets(spec.secrets, uid);
    }
    const network = await this.lodging?.moveIn();
    const port = network?.port ?? (await this.claim.takeFree(dossier.kept.port));
    const appFolder = pantry.appFolderOf(assignment);
    await provisioner.apply(instanceBook(dossier, { spec, isolation, appFolder, port, network }));
    await dossier.note({ port, process: markOf(Number(readFileSync(dossier.pidFile, "utf8"))) });
  }

  /** Returns false if the signal cut the wait short, and it may still run. */
  async stop(graceMs: number, signal: AbortSignal): Promise<boolean> {
    const { process: mark, assignment } = this.dossier.kept;
    if (mark && this.isRunning) process.kill(mark.pid, "SIGTERM");
    const giveUpAt = performance.now() + graceMs;
    while (this.isRunning && performance.now() < giveUpAt && !signal.aborted) {
      await pause(END_POLL_MS, signal);
    }
    if (signal.aborted) return false;
    await this.parts.provisioner.remove(nameOfInstance(assignment.token));
    return true;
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
