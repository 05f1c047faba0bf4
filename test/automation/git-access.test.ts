import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "vitest";
import { obtainSshd, startSshd } from "../bench/sshd.ts";
import { loopbackAddress, useCluster } from "../support/cluster.ts";
import { serveGit } from "../support/git-http.ts";
import { Tenant } from "../support/git.ts";
import { manifest } from "../support/manifests.ts";

const sshd = obtainSshd();
const cluster = useCluster("--store", "embedded", "--nodes", "1");
const FILES = { "a.yaml": manifest("Variable", "a") };

const run = (program: string, ...args: string[]) =>
  execFileSync(program, args, { encoding: "utf8", stdio: "pipe" });

function sshKey(path: string) {
  run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path);
  return { path, secret: readFileSync(path, "utf8"), line: readFileSync(`${path}.pub`, "utf8") };
}

async function withSecret(own: Tenant, url: string, values: object) {
  await own.apply("Secret", "login", { target: { nodes: [] }, values });
  return own.add({ url, secret: "login" });
}

/** All that the cluster shows of a namespace's Repositories, and all that its git keeps on disk. */
async function traces(own: Tenant) {
  const objects = [...(await own.list("Repository")), ...(await own.list("Event"))];
  const { folder } = cluster.home("n1");
  const mirrors = readdirSync(join(folder, "git"), { recursive: true, withFileTypes: true });
  const kept = mirrors
    .filter((it) => it.isFile())
    .map((it) => readOrNothing(join(it.parentPath, it.name)));
  const asText = (_: string, it: unknown) =>
    it instanceof Map ? [...it] : typeof it === "bigint" ? `${it}` : it;
  return [JSON.stringify(objects, asText), cluster.logText("n1"), ...kept].join("\n");
}

/** Other tests' processes and files come and go. */
function readOrNothing(path: string) {
  try {
    return readFileSync(path, "latin1");
  } catch {
    return "";
  }
}

test.concurrent(
  "SSH takes the Secret's key, and only a host that the Secret knows",
  async ({ expect, onTestFinished }) => {
    const own = await Tenant.create(cluster, "ssh");
    const origin = own.origin();
    const commit = origin.commit(FILES);
    const address = loopbackAddress();
    const server = await startSshd(sshd, own.path("sshd"), [address]);
    onTestFinished(server.stop);
    const url = `ssh://bench@${address}:2222${origin.folder}`;
    const stranger = sshKey(own.path("stranger"));
    const key = readFileSync(own.path("sshd/user"), "utf8");
    const knownHosts = `[${address}]:2222 ${readFileSync(own.path("sshd/host.pub"), "utf8")}`;
    const remedyOf = async (values: object) =>
      (await withSecret(own, url, values)).problems?.[0]?.remedy;

    expect((await own.add({ url, secret: "login" })).reason).toBe("NoCredentials");
    expect(await remedyOf({ identity: key })).toContain("sshKey, knownHosts");
    expect(await remedyOf({ sshKey: key, knownHosts: "# none" })).toContain("true key");
    expect(
      await remedyOf({ sshKey: key, knownHosts: `[${address}]:2222 ${stranger.line}` }),
    ).toContain("true key");
    expect(await remedyOf({ sshKey: stranger.secret, knownHosts })).toContain("accept");
    expect(await own.names("Variable")).toEqual([]);

    const asPasted = key.trim().replaceAll("\n", "\r\n");
    expect(await withSecret(own, url, { sshKey: asPasted, knownHosts })).toMatchObject({
      reason: "Synced",
      commit,
    });
    expect(await traces(own)).not.toContain(key.split("\n")[3]);
  },
);

test.concurrent(
  "HTTPS checks the certificate, and the password shows nowhere",
  async ({ expect, onTestFinished }) => {
    const own = await Tenant.create(cluster, "https");
    const commit = own.origin().commit(FILES);
    const password = "marker $(x) 'q' \\n %s";
    const commandLines: string[] = [];
    const server = await serveGit(own.folder, (request, response) => {
      const lines = readdirSync("/proc").map((pid) => readOrNothing(`/proc/${pid}/cmdline`));
      commandLines.push(...lines.filter((line) => line.includes(server.url)));
      const given = Buffer.from(request.headers.authorization?.slice(6) ?? "", "base64").toString();
      if (request.url!.startsWith("/moved"))
        response.writeHead(301, { location: request.url!.replace("moved", "infra") });
      else if (given === `deploy:${password}`) return true;
      else if (given === "") response.writeHead(401, { "www-authenticate": "Basic" });
      else response.writeHead(403, { "content-type": "text/plain" }).write(`not ${given}\n`);
      response.end();
      return false;
    });
    onTestFinished(server.stop);
    const { ca } = server;
    const url = `${server.url}/infra`;
    const login = { username: "deploy", password: `${password}\n` };

    expect((await withSecret(own, url, login)).message).toContain("certificate");
    expect((await withSecret(own, url, { ca })).problems?.[0]?.remedy).toContain('"password"');
    expect((await withSecret(own, url, { ca, token: "marker-2" })).message).toContain(
      "not git:***",
    );
    expect((await withSecret(own, `${server.url}/moved`, { ca, ...login })).message).toContain(
      "301",
    );
    expect(await withSecret(own, url, { ca, ...login })).toMatchObject({
      reason: "Synced",
      commit,
    });
    expect(commandLines).not.toEqual([]);
    expect(commandLines.join() + (await traces(own))).not.toContain("marker");
  },
);

test.concurrent(
  "with signedBy, only a commit that one of those keys signed takes effect",
  async ({ expect, onTestFinished }) => {
    const own = await Tenant.create(cluster, "signed");
    const origin = own.origin();
    const [trusted, stranger] = [sshKey(own.path("trusted")), sshKey(own.path("stranger"))];
    const home = own.path("gpg");
    mkdirSync(home, { mode: 0o700 });
    const gpg = (...args: string[]) => run("gpg", "--homedir", home, "--batch", ...args);
    onTestFinished(() => void run("gpgconf", "--homedir", home, "--kill", "gpg-agent"));
    for (const name of ["trusted", "stranger"])
      gpg("--passphrase", "", "--quick-generate-key", name, "ed25519", "sign");
    const sign = (format: string, key: string) => {
      const words = [
        "-C",
        origin.folder,
        "-c",
        `gpg.format=${format}`,
        "-c",
        "user.name=Test",
        "-c",
        "user.email=test@example.com",
      ];
      run(
        "env",
        `GNUPGHOME=${home}`,
        "git",
        ...words,
        "commit",
        "--allow-empty",
        "--message=Signed",
        `--gpg-sign=${key}`,
      );
      return origin.git("rev-parse", "HEAD");
    };

    origin.commit({ ...FILES, "steps/base.yaml": "- log: hello" });
    origin.git("branch", "unsigned");
    const signedBy = [trusted.line, gpg("--export", "--armor", "=trusted")];
    expect(await own.add({ signedBy })).toMatchObject({
      reason: "Unsigned",
      message: expect.stringContaining("is not signed"),
    });
    for (const [format, good, bad] of [
      ["ssh", trusted.path, stranger.path],
      ["openpgp", "=trusted", "=stranger"],
    ] as const) {
      const commit = sign(format, good);
      expect(await own.sync()).toMatchObject({ reason: "Synced", commit });
      const heldCommit = sign(format, bad);
      expect(await own.sync()).toMatchObject({ reason: "Unsigned", commit, heldCommit });
    }

    const named = { namespace: "signed", name: "infra", ref: "unsigned" };
    await expect(cluster.api.repositories.plan(named)).rejects.toThrow("is not signed");
    const steps = [{ include: { repository: "infra", ref: "unsigned", path: "steps/base.yaml" } }];
    await expect(own.apply("TaskBook", "web", { target: { all: true }, steps })).rejects.toThrow(
      "is not signed",
    );
  },
);
