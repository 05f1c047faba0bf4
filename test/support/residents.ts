// Starting is most of what a command costs, and the tests of clusters run thousands. So those that only
// call a cluster are given to a resident: a process that has the built program loaded already.
import { fork, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { ROOT, TEND_ENVIRONMENT, type Ended, type Invocation } from "./cli.ts";
import { effort } from "./effort.ts";

const ONLY_CALLING =
  `apply audit backup ca cancel delete deploy describe doctor drain drift emit events
  exec explain forget function get invite label logs network pause plan release resume retry revert rollback
  run secret status sync token user wait whoami`.split(/\s+/);
const IS_ALLOWED = effort(Boolean(process.env["TEND_TEST_RESIDENTS"]), false);
const DEADLINE_MS = 600_000;
/** One more would cost more to start than a rare burst of commands saves. */
const MOST_RESIDENTS = 4;

const idle = new Set<ChildProcess>();
let residents = 0;

/**
 * Node reads some variables only as it starts, so a command may set none but tend's. Its input is a
 * stream with no descriptor, which does for manifests.
 */
export function suitsResident(args: string[], { env = {}, input, timeoutMs }: Invocation) {
  return (
    IS_ALLOWED &&
    (idle.size > 0 || residents < MOST_RESIDENTS) &&
    ONLY_CALLING.includes(args[0] ?? "") &&
    !args.includes("--local") &&
    Object.keys(env).every((name) => name.startsWith("TEND_")) &&
    (input === undefined || args.includes("-f")) &&
    timeoutMs === undefined
  );
}

export async function runInResident(args: string[], invocation: Invocation): Promise<Ended> {
  const { cwd = process.cwd(), input = "" } = invocation;
  const env = { ...environment(), ...invocation.env };
  const startedAt = performance.now();
  const [resident = start()] = idle;
  idle.delete(resident);

  const deadline = setTimeout(() => resident.kill("SIGKILL"), DEADLINE_MS);
  resident.send({ args, cwd, env, input });
  const [answer] = await once(resident, "message").finally(() => clearTimeout(deadline));
  idle.add(resident);
  return { ...answer, elapsedMs: performance.now() - startedAt };
}

function environment() {
  return { ...process.env, FORCE_COLOR: undefined, NO_COLOR: undefined, ...TEND_ENVIRONMENT };
}

function start() {
  const resident = fork(`${ROOT}test/support/resident.mjs`, [`${ROOT}dist/program.cjs`], {
    env: environment(),
    execArgv: ["--no-opt"],
    stdio: ["ignore", "ignore", "inherit", "ipc"],
  });
  residents++;
  resident.once("exit", (status, signal) => {
    residents--;
    idle.delete(resident);
    if (resident.listenerCount("message") === 0) return;
    resident.emit("error", new Error(`the command's process ended with ${signal ?? status}`));
  });
  // It ends with the worker, and must not keep that from ending.
  resident.unref();
  resident.channel?.unref();
  return resident;
}
