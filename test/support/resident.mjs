// Runs a command of the built program for each message, one at a time.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { Readable, Writable } from "node:stream";
import { runInThisContext } from "node:vm";

const bundle = process.argv[2];
const setUp = runInThisContext(readFileSync(bundle, "latin1"), { filename: bundle });
const { runCommand } = setUp(createRequire(bundle), bundle);

function replace(name, value) {
  Object.defineProperty(process, name, { value, configurable: true });
}

function gather(name) {
  const chunks = [];
  const write = (chunk, _, done) => {
    chunks.push(chunk);
    done();
  };
  replace(name, new Writable({ write }));
  return () => Buffer.concat(chunks).toString();
}

process.on("message", async ({ args, cwd, env, input }) => {
  process.chdir(cwd);
  process.argv = [process.execPath, bundle, ...args];
  process.env = env;
  process.exitCode = 0;
  replace("stdin", Readable.from([Buffer.from(input)], { objectMode: false }));
  const [stdout, stderr] = [gather("stdout"), gather("stderr")];
  await runCommand(args);
  process.removeAllListeners("SIGINT");
  process.chdir("/");
  process.send({ stdout: stdout(), stderr: stderr(), status: process.exitCode });
});
process.on("disconnect", () => process.exit());
