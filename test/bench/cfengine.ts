import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { Notifier } from "../../apis/waiting.ts";
import { launch } from "../support/cli.ts";
import { writeFiles } from "../support/temporary.ts";
import { fromDebian } from "./debian.ts";
import { runAlone } from "./measure.ts";
import type { Contender, Course } from "./race.ts";
import { forCfengine } from "./workload.ts";

const HUB = { host: "127.0.0.1", port: 15308 };
const START_TIMEOUT_MS = 20_000;

export interface Cfengine {
  /** Holds cf-agent and cf-promises. */
  programs: string;
  env: Record<string, string>;
}

/** The installed CFEngine, or else Debian's packages. */
export function obtainCfengine(): Cfengine {
  const installed = ["/usr/bin", "/var/cfengine/bin"].find((bin) =>
    existsSync(join(bin, "cf-agent")),
  );
  if (installed) return { programs: installed, env: {} };
  const { tree, env } = fromDebian("cfengine3");
  return { programs: join(tree, "usr", "bin"), env };
}

/** Each host has a work folder of its own. */
function hostAt({ programs, env: libraries }: Cfengine, folder: string, name: string) {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  symlinkSync(programs, join(folder, "bin"));
  const env = { ...libraries, HOST_NAME: name, CFENGINE_TEST_OVERRIDE_WORKDIR: folder };
  const run = (program: string, ...args: string[]) => runAlone(join(programs, program), args, env);
  return { env, run };
}

export function localContender(cfengine: Cfengine, { workload, hosts, folder }: Course): Contender {
  const agents = hosts.map((name) => hostAt(cfengine, join(folder, "cf-local", name), name));
  const prepare: Contender["prepare"] = (own, base) => {
    writeFiles(own, forCfengine(workload, base));
    const converge = () =>
      Promise.all(agents.map(({ run }) => run("cf-agent", "-K", "-f", join(own, "promises.cf"))));
    return { first: converge, again: converge };
  };
  return { name: "CFEngine, from local files", prepare };
}

/** A cf-serverd, and agents that fetch their policy from it before they run it, as cf-execd has them do. */
export async function startHub(cfengine: Cfengine, { workload, hosts, folder }: Course) {
  const at = (...parts: string[]) => join(folder, "cf-fleet", ...parts);
  const [hub, ...agents] = ["hub", ...hosts].map((name) => hostAt(cfengine, at(name), name));
  await Promise.all([hub!, ...agents].map(({ run }) => run("cf-key")));
  writeFiles(at(), {
    "server.cf": serverPolicy(at("served")),
    "update.cf": updatePolicy(at("served")),
  });
  mkdirSync(at("served"));
  // With a policy that is not valid, it would listen on every address.
  await hub!.run("cf-promises", "-c", "-f", at("server.cf"));

  const words = ["--no-fork", "--inform", "-f", at("server.cf")];
  const server = launch(join(cfengine.programs, "cf-serverd"), words, {
    env: hub!.env,
    timeoutMs: 3_600_000,
  });
  const stop = async () => {
    server.child.kill();
    await server.ended;
  };
  const spoke = new Notifier();
  server.child.stdout.on("data", () => spoke.notify());
  if (!(await spoke.until(() => server.output.stdout.includes("starting"), START_TIMEOUT_MS))) {
    await stop();
    throw new Error(`cf-serverd did not start: ${server.output.stdout}${server.output.stderr}`);
  }

  const pullAndRun = async ({ run }: (typeof agents)[number]) => {
    await run("cf-agent", "-K", "-f", at("update.cf"));
    await run("cf-agent", "-K");
  };
  const prepare: Contender["prepare"] = (_, base) => {
    writeFiles(at("served"), forCfengine(workload, base));
    const converge = () => Promise.all(agents.map(pullAndRun));
    return { first: converge, again: converge };
  };
  return { contender: { name: "CFEngine, from its server", prepare }, stop };
}

function serverPolicy(served: string) {
  return `body common control { bundlesequence => { "idle" }; }
bundle agent idle { }
body server control {
  bindtointerface => "${HUB.host}";
  port => "${HUB.port}";
  allowconnects => { "127.0.0.0/8" };
  allowallconnects => { "127.0.0.0/8" };
  trustkeysfrom => { "127.0.0.0/8" };
  maxconnections => "100";
}
bundle server access { access: "${served}" admit_ips => { "127.0.0.0/8" }; }
`;
}

function updatePolicy(served: string) {
  return `body common control { bundlesequence => { "update" }; }
body depth_search all { depth => "inf"; }
body copy_from hub {
  source => "${served}";
  servers => { "${HUB.host}" };
  portnumber => "${HUB.port}";
  trustkey => "true";
  compare => "digest";
  copy_backup => "false";
}
bundle agent update { files: "$(sys.inputdir)" copy_from => hub, depth_search => all; }
`;
}
