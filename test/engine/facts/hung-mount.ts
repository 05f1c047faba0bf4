// Runs in a mount namespace of its own. Mounts a file system that takes each request and never
// answers it, which leaves whoever asked beyond the reach of SIGKILL. Prints what gatherings find.
import { execFileSync } from "node:child_process";
import { constants, openSync, readdirSync, readSync, symlinkSync, writeSync } from "node:fs";
import { join } from "node:path";
import { lazyFacts } from "../../../engine/facts/index.ts";
import { listIfThere, readIfThere } from "../../../engine/facts/reading.ts";
import { read, readAll } from "./support.ts";

const FUSE_INIT = 26;
const [hung, healthy, customFolder] = process.argv.slice(2);

const device = openSync("/dev/fuse", constants.O_RDWR | constants.O_NONBLOCK);
const options = "fd=3,rootmode=40000,user_id=0,group_id=0";
execFileSync("mount", ["-i", "-t", "fuse", "-o", options, "server:/hung", hung], {
  stdio: ["ignore", "inherit", "inherit", device],
});
execFileSync("mount", ["-t", "tmpfs", "-o", "size=1m", "/healthy", healthy]);
symlinkSync(join(hung, "a.fact"), join(customFolder, "remote.fact"));

const request = Buffer.alloc(2 ** 21);
setInterval(() => {
  try {
    readSync(device, request);
  } catch {
    return;
  }
  if (request.readUInt32LE(4) !== FUSE_INIT) return;
  // The header with the request's number, then version 7.31 of the protocol.
  const reply = Buffer.alloc(80);
  reply.writeUInt32LE(reply.length, 0);
  request.copy(reply, 8, 8, 16);
  reply.writeUInt32LE(7, 16);
  reply.writeUInt32LE(31, 20);
  writeSync(device, reply);
}, 10).unref();

const rounds = [];
for (let round = 0; round < 4; round++) {
  const facts = lazyFacts({ customFolder, deadlineMs: 5000 });
  const [found, local] = await Promise.all([
    readAll(facts, ["mounts", "system", "lo"]),
    read(facts, "local").catch(({ message }) => message),
  ]);
  const states = listIfThere("/proc").map((pid) => readIfThere(`/proc/${pid}/stat`));
  const living = states.filter((stat) => /^\d+ \(.*\) [^Z]/.test(stat));
  rounds.push({
    ...found,
    local,
    threads: readdirSync("/proc/self/task").length,
    stuck: living.filter((stat) => stat.includes("(stat) D")).length,
    processes: living.length,
  });
}
console.log(JSON.stringify(rounds));
