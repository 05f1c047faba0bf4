import { readFileSync } from "node:fs";
import type { Endpoint } from "../../../apis/address.ts";
import { isRunning, markOf } from "../../../modules/programs/mark.ts";
import { askToEnd } from "./ending.ts";
import { Launcher } from "./launcher.ts";
import { LOOPBACK, PortClaim } from "./loopback-ports.ts";
import { programBook, seenAs, userOf, type Program } from "./program-book.ts";

/** For a Component with a `command` or an `image`. Its program outlives the daemon. */
export class ProgramLauncher extends Launcher {
  private readonly claim = new PortClaim();

  get isRunning(): boolean {
    const { process } = this.dossier.kept;
    return process !== undefined && isRunning(process);
  }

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

  async start(): Promise<void> {
    const { dossier, spec } = this;
    const { isolation, provisioner } = this.parts;
    const user = userOf(dossier.kept.assignment.service);
    const mounts =
      spec.secrets.length > 0 ? [{ source: dossier.secretsFolder, target: "/run/secrets" }] : [];
    if (mounts.length > 0) {
      await dossier.layOutSecrets(spec.secrets, isolation === "container" ? user : undefined);
    }
    const network = await this.lodging?.moveIn();
    const port = network?.port ?? (await this.claim.takeFree(dossier.kept.port));
    const env: Program["env"] = [
      ["PORT", `${port}`],
      ["HOST", network ? "0.0.0.0" : LOOPBACK],
      ["TEND_SECRETS", mounts[0] && seenAs(mounts[0], isolation)],
      ...this.environment,
    ];
    const { name, appFolder } = this;
    const { log, pidFile } = dossier;
    const program = { ...spec, name, appFolder, env, log, pidFile, user, mounts, network };
    await provisioner.apply(programBook(program, isolation));
    await dossier.note({ port, process: markOf(Number(readFileSync(pidFile, "utf8"))) });
  }

  async stop(graceMs: number, signal: AbortSignal): Promise<boolean> {
    await askToEnd(this.dossier.kept.process, graceMs, { signal });
    if (signal.aborted) return false;
    await this.parts.provisioner.remove(this.name);
    return true;
  }

  override async vacate(): Promise<void> {
    this.claim.release();
    await super.vacate();
  }

  private get name(): string {
    return `instance-${this.dossier.kept.assignment.token}`;
  }
}
