// What an ingress node costs a request, beside one nginx worker before the same back end.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";
import { type Endpoint, joinHostPort } from "../../apis/address.ts";
import { pause } from "../../apis/waiting.ts";
import { findFreePorts } from "../../cli/dev/ports.ts";
import { makeFolder, removeFolder } from "../support/temporary.ts";
import { fromDebian } from "./debian.ts";
import { median } from "./measure.ts";

const CONNECTIONS = 32;
const MILLISECONDS_IN = { us: 0.001, ms: 1, s: 1000 };

export interface IngressBench {
  ingress: Endpoint;
  /** The Service's only instance, on the ingress node. */
  backEnd: Endpoint;
  host: string;
  path: string;
  rounds?: number;
  /** Of each measurement. */
  seconds?: number;
}

/** Requests a second are at 32 connections, and the median time of a request at one. */
export async function measureIngress(bench: IngressBench) {
  const { rounds = 5, seconds = 3 } = bench;
  const nginx = await startNginx(bench.backEnd);
  try {
    const ways = Object.entries({ direct: bench.backEnd, nginx: nginx.door, tend: bench.ingress });
    const samples = ways.map(() => ({ rates: [] as number[], times: [] as number[] }));
    for (const [, endpoint] of ways) await wrk(endpoint, bench, CONNECTIONS, seconds);
    // They take turns within each round, so that a slow spell of the machine hits them alike.
    for (let round = 0; round < rounds; round++) {
      for (const [index, [, endpoint]] of ways.entries()) {
        samples[index]!.rates.push((await wrk(endpoint, bench, CONNECTIONS, seconds)).perSecond);
        samples[index]!.times.push((await wrk(endpoint, bench, 1, 1)).medianMs);
      }
    }
    const [direct, ofNginx] = samples;
    return samples.map(({ rates, times }, index) => ({
      name: ways[index]![0],
      perSecond: median(rates),
      shareOfNginx: median(rates.map((rate, round) => rate / ofNginx!.rates[round]!)),
      medianMs: median(times),
      addedMs: median(times.map((time, round) => time - direct!.times[round]!)),
    }));
  } finally {
    await nginx.stop();
  }
}

/** In Markdown. */
export function ingressTable(rows: Awaited<ReturnType<typeof measureIngress>>) {
  const cells = rows.map(({ name, perSecond, shareOfNginx, medianMs, addedMs }) => [
    name,
    perSecond.toFixed(0),
    `${(100 * shareOfNginx).toFixed(0)}%`,
    `${medianMs.toFixed(2)} ms`,
    `${addedMs.toFixed(2)} ms`,
  ]);
  const heads = ["Way", "Requests a second", "Of nginx's", "Median time", "Added"];
  return [heads, heads.map(() => "---"), ...cells]
    .map((row) => `| ${row.join(" | ")} |`)
    .join("\n");
}

async function wrk(
  to: Endpoint,
  { host, path }: IngressBench,
  connections: number,
  seconds: number,
) {
  const { tree, env } = fromDebian("wrk");
  const url = `http://${joinHostPort(to.host, to.port)}${path}`;
  const { stdout } = await promisify(execFile)(
    join(tree, "usr/bin/wrk"),
    ["-t1", `-c${connections}`, `-d${seconds}s`, "--latency", "-H", `Host: ${host}`, url],
    { env, timeout: 1000 * seconds + 30_000 },
  );
  const [, rate] = /Requests\/sec:\s+([\d.]+)/.exec(stdout) ?? [];
  const [, time, unit] = /50%\s+([\d.]+)(us|ms|s)/.exec(stdout) ?? [];
  if (!Number(rate) || !unit || /Non-2xx|Socket errors/.test(stdout)) {
    throw new Error(`not every request to ${url} was answered well:\n${stdout}`);
  }
  const medianMs = Number(time) * MILLISECONDS_IN[unit as keyof typeof MILLISECONDS_IN];
  return { perSecond: Number(rate), medianMs };
}

/** It keeps its connections alive, logs nothing, and sets the forwarding headers, as tend does. */
async function startNginx(backEnd: Endpoint) {
  const { tree, env } = fromDebian("nginx", { isAlone: true });
  const door = { host: "127.0.0.1", port: await findFreePorts("127.0.0.1", 1) };
  const folder = makeFolder();
  const temporaries = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
  writeFileSync(
    join(folder, "nginx.conf"),
    `daemon off; master_process off; pid nginx.pid;
    events {}
    http {
      access_log off; keepalive_requests 1000000;
      ${temporaries.map((it) => `${it}_temp_path ${it};`).join(" ")}
      upstream back {
        server ${joinHostPort(backEnd.host, backEnd.port)};
        keepalive ${2 * CONNECTIONS}; keepalive_requests 1000000;
      }
      server {
        listen ${joinHostPort(door.host, door.port)};
        location / {
          proxy_pass http://back; proxy_http_version 1.1;
          proxy_set_header Connection "";
          proxy_set_header Host $http_host;
          proxy_set_header X-Forwarded-For $remote_addr;
          proxy_set_header X-Forwarded-Host $http_host;
          proxy_set_header X-Forwarded-Proto $scheme;
        }
      }
    }`,
  );
  const words = ["-p", folder, "-c", "nginx.conf", "-e", "stderr"];
  const child = spawn(join(tree, "usr/sbin/nginx"), words, { env, stdio: "inherit" });
  const ended = once(child, "exit");
  const stop = async () => {
    child.kill("SIGKILL");
    await ended;
    removeFolder(folder);
  };
  for (let tries = 0; tries < 100; tries++, await pause(50)) {
    const socket = connect(door);
    const isUp = await once(socket, "connect").then(Boolean, () => false);
    socket.destroy();
    if (isUp) return { door, stop };
  }
  await stop();
  throw new Error("nginx did not start");
}
