import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import type { NodeReport } from "../../../apis/report.ts";
import { ThrowawayHost } from "../../../cli/dev/host/throwaway-host.ts";
import { launch, ok, type Invocation } from "../../support/cli.ts";
import { writeFiles } from "../../support/temporary.ts";
import { makeHostFolder } from "./leftovers.ts";
import { changesBetween, snapshot } from "./snapshot.ts";

/** Where the host sees `TestHost.exchange`. */
export const EXCHANGE = "/run/test";
export const HOST_ADDRESS = "10.99.0.11";

/** An interface and a default route that lead nowhere. */
const NETWORKING = `ip link add eth0 up type veth peer name unplugged
ip link set unplugged up
ip address add ${HOST_ADDRESS}/24 dev eth0
ip route add default via 10.99.0.2`;

export interface RunOptions {
  /** Files beside the manifest, such as `templates/site.conf.j2`. */
  files?: Record<string, string | Uint8Array>;
  /** More arguments for tend. */
  args?: string[];
  /** The TaskBook's name. The default is `test`. */
  name?: string;
}

export interface HostReport extends NodeReport {
  /** The run's name. */
  run: string;
}

/** A real systemd host with no network, whose changes never reach the machine. */
export class TestHost {
  private made: ThrowawayHost | undefined;

  /** Given a host that runs already, it needs no `start`. */
  constructor(running?: ThrowawayHost) {
    this.made = running;
  }

  get machine() {
    if (!this.made) throw new Error("the host is used before it has started");
    return this.made;
  }

  /** A folder of the machine's that the host sees at `EXCHANGE`, outside its disk. */
  get exchange() {
    return join(this.machine.folder, "exchange");
  }

  async start() {
    this.made = new ThrowawayHost(makeHostFolder());
    mkdirSync(this.exchange, { mode: 0o755 });
    const addresses = { host: HOST_ADDRESS };
    this.made.create({ name: "host", addresses, nameServer: "127.0.0.1", hidden: ["/tmp"] });
    await this.boot();
  }

  async destroy() {
    await this.made?.destroy();
  }

  /** Boots with the disk as it was left. */
  boot() {
    const shares = [{ source: this.exchange, target: EXCHANGE, isWritable: true }];
    return this.machine.boot({ networking: NETWORKING, shares });
  }

  cutPower() {
    return this.machine.cutPower();
  }

  /** An orderly reboot, from within. */
  async reboot() {
    const before = this.machine.pid;
    await this.run(["systemctl", "reboot"]);
    const isBack = () => this.machine.pid !== before && this.machine.hasBooted;
    await expect.poll(isBack, { timeout: 60_000 }).toBe(true);
  }

  /** Starts a program in the host. `env` is all that it has beyond PATH, HOME and USER. */
  launch(argv: string[], { env, cwd, ...invocation }: Invocation = {}) {
    const placed = cwd ? ["env", `--chdir=${cwd}`, ...argv] : argv;
    const [program = "", ...args] = this.machine.command(placed, env as Record<string, string>);
    return launch(program, args, invocation);
  }

  /** Starts a command line on a wide terminal, where tend shows what it is doing. */
  launchOnTerminal(command: string) {
    const script = [
      "script",
      "--quiet",
      "--return",
      "--command",
      `stty rows 50 cols 200; ${command}`,
    ];
    return this.launch([...script, "/dev/null"], { env: { TERM: "xterm" } });
  }

  run(argv: string[], invocation?: Invocation) {
    return this.launch(argv, invocation).ended;
  }

  /** Runs a script with `bash -e`, and gives its status, stdout and stderr. */
  attempt(script: string, invocation?: Invocation) {
    return this.run(["bash", "-ec", script], invocation);
  }

  /** Gives the script's stdout as it is, and throws if the script fails. */
  async sh(script: string, invocation?: Invocation) {
    return (await ok(this.attempt(script, invocation))).stdout;
  }

  /** Writes a file in the host, and makes its folder. */
  async write(path: string, content: string) {
    const script = 'mkdir -p "$1"; cat > "$2"';
    await ok(this.run(["sh", "-ec", script, "sh", dirname(path), path], { input: content }));
  }

  tend(args: string[], invocation?: Invocation) {
    return this.run(["tend", ...args], invocation);
  }

  /** Writes a TaskBook with this spec, given as YAML, and returns its path in the host. */
  taskBook(spec: string, { files = {}, name = "test" }: RunOptions = {}) {
    const folder = join(this.exchange, "taskbooks", name);
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder, { recursive: true });
    writeFiles(folder, files);
    const head = `apiVersion: v1alpha\nkind: TaskBook\nmetadata: {name: ${name}}\nspec:\n`;
    writeFileSync(join(folder, "taskbook.yaml"), `${head}${spec.replace(/^/gm, "  ")}\n`);
    return join(EXCHANGE, "taskbooks", name, "taskbook.yaml");
  }

  /** A run that fails is reported. Only input that is refused throws. */
  plan(spec: string, options?: RunOptions) {
    return this.report(["plan", "-f", this.taskBook(spec, options), ...(options?.args ?? [])]);
  }

  apply(spec: string, options?: RunOptions) {
    return this.report(["apply", "-f", this.taskBook(spec, options), ...(options?.args ?? [])]);
  }

  /** The report of any command that prints a run, such as `["revert", run]`. */
  async report(args: string[]): Promise<HostReport> {
    const { status, stdout, stderr } = await this.tend([...args, "--local", "-o", "json"]);
    const run = stdout.startsWith("{") ? JSON.parse(stdout).runs?.[0] : undefined;
    if (!run?.nodes.local) throw new Error(`exit status ${status}\n${stdout}\n${stderr}`);
    return { ...run.nodes.local, run: run.name };
  }

  /** The paths on the host's disk that were written to while the action ran. */
  async writesOf(action: () => Promise<unknown>) {
    const before = snapshot(this.machine.disk);
    await action();
    return changesBetween(before, snapshot(this.machine.disk));
  }

  /**
   * Plans, applies, and applies again. The plan must write nothing and foretell each step that it
   * does not call unknown, and the second apply must change nothing. Gives the first apply's report.
   */
  async converge(spec: string, options?: RunOptions) {
    let plan!: HostReport;
    const written = await this.writesOf(async () => (plan = await this.plan(spec, options)));
    expectSuccess(plan, "the plan");
    expect(written, "what the plan wrote").toEqual([]);

    const applied = await this.apply(spec, options);
    expectSuccess(applied, "the apply");
    expectForetold(plan, applied);

    const again = await this.apply(spec, options);
    expectSuccess(again, "the second apply");
    const changed = again.steps.filter(({ status }) => status === "changed");
    expect(changed, "what the second apply changed").toEqual([]);
    return { ...applied, plan };
  }
}

function expectSuccess(report: HostReport, what: string) {
  const failures = report.steps.filter(({ status }) => status === "failed");
  const details = JSON.stringify(failures.length > 0 ? failures : report.problem, null, 2);
  expect(report.status, `${what}: ${details}`).toBe("succeeded");
}

/** Steps are paired by name, as one that is unknown may stand for many, or for none. */
function expectForetold(plan: HostReport, applied: HostReport) {
  const unpaired = [...applied.steps];
  for (const { name, status, diff } of plan.steps) {
    const index = unpaired.findIndex((step) => step.name === name);
    const [done] = index < 0 ? [] : unpaired.splice(index, 1);
    // A plan runs no group's validation.
    const isUntried = status === "skipped" && name.startsWith("validate ");
    if (status === "unknown" || isUntried) continue;
    const outcome = { name: done?.name, status: done?.status, diff: done?.diff };
    expect(outcome, "the apply, against the plan").toEqual({ name, status, diff });
  }
  if (plan.unknown === 0) expect(unpaired, "steps that the plan left out").toEqual([]);
}

/** One host for all the tests of a file. */
export function useHost() {
  const host = new TestHost();
  beforeAll(() => host.start());
  afterAll(() => host.destroy());
  return host;
}

/** A host for the current test alone. */
export async function freshHost() {
  const host = new TestHost();
  onTestFinished(() => host.destroy());
  await host.start();
  return host;
}
