import { execFileSync, spawn } from "node:child_process";
import { randomUUID, X509Certificate } from "node:crypto";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer as createTlsServer } from "node:https";
import { createServer, type AddressInfo } from "node:net";
import { totalmem } from "node:os";
import { createSecureContext } from "node:tls";
import { expect, onTestFinished, test } from "vitest";
import { logsOf, workbench } from "../engine/support/workbench.ts";
import { listen } from "./support.ts";

/** `ask` runs one step, and gives why it fails or else a template of its result `r`. */
function host() {
  const bench = workbench();
  const ask = async (step: string, template = "passes") => {
    const spec = `steps: [{${step}, register: r}, log: "${template}"]`;
    const report = await bench.apply(spec.replaceAll("@", bench.root));
    expect(report.changed).toBe(0);
    return (report.problem?.message ?? logsOf(report).join()).replaceAll(bench.root, "@");
  };
  return { ...bench, ask };
}

test("disk agrees with df, and holds it to its limits", async () => {
  const { ask, root } = host();
  const df = execFileSync("df", ["-B1", "--output=size,pcent", root]).toString();
  const [size, percent] = (df.match(/\d+/g) ?? []).slice(-2).map(Number);
  const lax = "path: '@', maxInodesUsed: 100%";
  const found = await ask(`disk: {${lax}, maxUsed: 100%}`, "{{ r.total }} {{ r.used_percent }}");
  const [total, used] = found.split(" ").map(Number);
  expect(total).toBe(size);
  expect(Math.abs(used - percent)).toBeLessThan(1.5);
  expect(await ask(`disk: {${lax}, minFree: 1}`)).toBe("passes");
  expect(await ask(`disk: {${lax}, minFree: 1000Ti}`)).toMatch(/^@ has \S+ free, .* than 1000Ti$/);
  expect(await ask("disk: {path: /, maxUsed: 0%}")).toMatch(/^\/ is [\d.]+% full/);
  expect(await ask("disk: '@/gone'")).toBe("cannot measure @/gone: No such file or directory");
  expect(await ask("disk: {maxUsed: 0.9}")).toContain("is not a percentage");
});

test("memory and load are the kernel's", async () => {
  const { ask } = host();
  expect(await ask("memory: 100%", "{{ r.total }}")).toBe(String(totalmem()));
  expect(await ask("memory: {maxUsed: 0}")).toMatch(/^[\d.]+% of the memory is used/);
  expect(await ask("memory: {minFree: 1000Ti}")).toMatch(/of memory is free, .* than 1000Ti$/);
  const cpus = readFileSync("/proc/stat", "utf8").match(/^cpu\d/gm)?.length;
  const shown = "{{ r.cpus }} {{ r.load == r.load15 }}";
  expect(await ask("load: {max: 100000, over: 15m}", shown)).toBe(`${cpus} True`);
  // The tests themselves are a load, though it takes the kernel five seconds to say so.
  await expect.poll(() => ask("load: {maxPerCpu: 0}")).toMatch(/^the load over 5m is .* than 0$/);
});

test("port knocks once", async () => {
  const { ask } = host();
  const server = createServer((socket) => socket.on("error", () => undefined).end("220 ready\n"));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  expect(await ask(`port: ${port}`, "{{ r.open }}")).toBe("True");
  expect(await ask(`port: {port: ${port}, match: ^220}`)).toBe("passes");
  expect(await ask(`port: {port: ${port}, match: ^SSH}`)).toContain("sends nothing that matches");
  await once(server.close(), "close");
  expect(await ask(`port: ${port}`)).toContain("takes no connection (ECONNREFUSED)");
});

test("process goes by name, command line, user and file, and passes over the dead", async () => {
  const { ask, write, path } = host();
  const name = `worker-${randomUUID()}`;
  const child = spawn("sleep", ["60"], { argv0: name });
  // Its child ends, and is never waited for.
  const parent = spawn("sh", ["-c", `sleep 0.1 & echo $! > ${path("zombie")}; exec sleep 60`]);
  onTestFinished(() => [child, parent].forEach((it) => it.kill()));
  write("pid", `${child.pid}\n`);

  expect(await ask(`process: ${name}`, "{{ r.pids }}")).toBe(`[${child.pid}]`);
  expect(await ask(`process: {match: '^${name} 60$', user: '${process.geteuid?.()}'}`)).toBe(
    "passes",
  );
  expect(await ask("process: {pidFile: '@/pid', name: sleep}")).toBe("passes");
  expect(await ask("process: {pidFile: '@/pid', name: nginx}")).toMatch(/^there is no process/);
  expect(await ask("process: {pidFile: '@/none'}")).toMatch(/^there is no process/);
  expect(await ask(`process: {name: ${name}, user: '54321'}`)).toMatch(/^there is no process/);
  expect(await ask(`process: {name: ${name}, min: 2}`)).toContain("should be at least 2");
  expect(await ask(`process: {name: ${name}, max: 0}`)).toContain("should be at most 0");
  const zombie = () =>
    readFileSync(`/proc/${readFileSync(path("zombie"), "utf8").trim()}/stat`, "utf8");
  await expect.poll(zombie).toContain(") Z ");
  expect(await ask("process: {pidFile: '@/zombie'}")).toMatch(/^there is no process/);
});

test("certificate reads files and servers", async () => {
  const { ask, path, read } = host();
  const make = (name: string, days: number) => {
    const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"];
    const files = ["-keyout", path(`${name}.key`), "-out", path(name)];
    const terms = ["-subj", `/CN=${name}`, "-days", String(days)];
    execFileSync("openssl", ["req", "-x509", ...key, ...files, ...terms], { stdio: "ignore" });
    return { cert: read(name), key: read(`${name}.key`) };
  };
  const [long, short] = [make("long", 90), make("short", 5)];
  writeFileSync(path("chain"), (long.key + long.cert + short.cert).replaceAll("\n", "\r\n"));
  writeFileSync(path("der"), new X509Certificate(long.cert).raw);

  const shown = "{{ r.subject }} {{ r.days_left }}";
  expect(await ask("certificate: '@/long'", shown)).toBe("CN=long 89");
  expect(await ask("certificate: '@/der'", shown)).toBe("CN=long 89");
  expect(await ask("certificate: '@/chain'")).toMatch(/in @\/chain expires at .*less than 14d$/);
  expect(await ask("certificate: {path: '@/chain', minValid: 1d}", shown)).toBe("CN=short 4");
  expect(await ask("certificate: '@/long.key'")).toContain("holds no certificate");
  expect(await ask("certificate: '@/none'")).toBe("there is no file @/none");

  const SNICallback = (_, done) => done(null, createSecureContext(short));
  const server = createTlsServer({ ...long, SNICallback });
  const { port } = new URL(await listen(server, "https"));
  expect(await ask(`certificate: {port: ${port}}`, shown)).toBe("CN=long 89");
  expect(await ask(`certificate: {port: ${port}, serverName: short.test}`)).toContain("expires at");
  await once(server.close(), "close");
  expect(await ask(`certificate: {port: ${port}}`)).toContain("(ECONNREFUSED)");
});
