import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { Home } from "../../daemon/home/home.ts";
import { ok } from "./cli.ts";
import { loopbackAddress, Operator, readIfAny } from "./cluster.ts";
import { manifest } from "./manifests.ts";

/** Hosts that each have an address of their own, and use the default ports. */
export class Site extends Operator {
  private readonly daemons = new Map<string, ReturnType<Operator["launch"]>>();
  private readonly network = loopbackAddress().replace(/\d+$/, "");

  constructor() {
    super();
    onTestFinished(async () => {
      await Promise.all([...this.daemons.keys()].map((name) => this.stop(name)));
      this.cleanUp();
    });
  }

  flags(name: string) {
    const address = `${this.network}${name.slice(1)}`;
    return ["--data-dir", join(this.folder, name), "--name", name, "--address", address];
  }

  async join(name: string, roles: string) {
    const { stdout: input } = await ok(this.tend(["invite", "--roles", roles]));
    await ok(this.tend(["join", "-", ...this.flags(name)], { input }));
  }

  /** A cluster of n1 alone, running. */
  async found(flags: string[] = [], env: NodeJS.ProcessEnv = {}) {
    await ok(this.tend(["init", ...this.flags("n1"), ...flags]));
    this.start("n1", env);
    await this.untilAlive("n1");
    return this;
  }

  dataFlag(name: string) {
    return `--data-dir=${join(this.folder, name)}`;
  }

  home(name: string) {
    return Home.open(join(this.folder, name));
  }

  start(name: string, env: NodeJS.ProcessEnv = {}) {
    this.daemons.set(name, this.launch(["daemon", this.dataFlag(name)], { env }));
  }

  /** Of its latest daemon. */
  logText(name: string) {
    return this.daemons.get(name)!.output.stdout;
  }

  stop(name: string, signal: NodeJS.Signals = "SIGTERM") {
    const { child, ended } = this.daemons.get(name)!;
    child.kill(signal);
    return ended;
  }

  async untilAlive(...names: string[]) {
    const client = this.client();
    const alive = async () =>
      (await client.list({ kind: "Node" })).items
        .filter(({ status }) => status?.get("health") === "alive")
        .map(({ metadata }) => metadata.name);
    await expect.poll(alive, { timeout: 60_000, interval: 200 }).toEqual(names);
  }

  /** Has every named node write a file, and returns what each wrote. */
  async converge(name: string, nodes: string[]) {
    const steps = [
      { file: { path: join(this.folder, `${name}.{{ node.name }}`), content: "{{ node.name }}" } },
    ];
    await this.apply(manifest("TaskBook", name, { target: { nodes }, steps }));
    return nodes.map((node) => readIfAny(join(this.folder, `${name}.${node}`)));
  }
}
