import { execFile } from "node:child_process";
import { accessSync, constants, statSync } from "node:fs";
import { mkdir, readdir, writeFile } from "node:fs/promises";
import { delimiter, isAbsolute, join } from "node:path";
import { digestOf } from "../../../apis/digest.ts";

/** A place to get etcd from. */
export interface EtcdSource {
  name: string;
  isAvailable(): boolean;
  /** Writes only inside the folder, and returns the path of the program there. */
  fetchInto(folder: string): Promise<string>;
}

const STEP_TIMEOUT_MS = 180_000;

const RELEASE = "v3.5.21";
const RELEASE_BUILDS: Partial<Record<string, { platform: string; sha256: string }>> = {
  "linux-x64": {
    platform: "linux-amd64",
    sha256: "adddda4b06718e68671ffabff2f8cee48488ba61ad82900e639d108f2148501c",
  },
  "linux-arm64": {
    platform: "linux-arm64",
    sha256: "95bf6918623a097c0385b96f139d90248614485e781ec9bee4768dbb6c79c53f",
  },
};

/** The system's hooks would refresh or clean the system's own caches. */
const PRIVATE_APT_CONFIG = `
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
#clear Acquire::IndexTargets::deb::DEP-11;
Acquire::Languages "none";
Acquire::http::Timeout "20";
Acquire::Retries "1";
`;

const debianSource: EtcdSource = {
  name: "the distribution's package",
  isAvailable: () => ["apt-get", "dpkg"].every((program) => findOnPath(program) !== undefined),
  async fetchInto(folder) {
    await mkdir(join(folder, "lists", "partial"), { recursive: true });
    await mkdir(join(folder, "cache", "archives", "partial"), { recursive: true });
    await writeFile(join(folder, "apt.conf"), PRIVATE_APT_CONFIG);
    const options = [
      ["-qq", "-c", join(folder, "apt.conf")],
      ["-o", `Dir::State::Lists=${join(folder, "lists")}`],
      ["-o", `Dir::Cache=${join(folder, "cache")}`],
    ].flat();

    // One broken third-party repository fails the update, yet leaves the lists that matter.
    await run("apt-get", [...options, "update"], folder).catch(() => undefined);
    await run("apt-get", [...options, "download", "etcd-server"], folder);
    const archive = (await readdir(folder)).find((name) => name.endsWith(".deb"));
    if (archive === undefined) throw new Error("apt-get downloaded nothing");
    await run("dpkg", ["-x", archive, "unpacked"], folder);
    return join(folder, "unpacked", "usr", "bin", "etcd");
  },
};

function condaSource(program: string): EtcdSource {
  return {
    name: `conda-forge, with ${program}`,
    isAvailable: () => findOnPath(program) !== undefined,
    async fetchInto(folder) {
      const environment = join(folder, "environment");
      const channel = ["--override-channels", "--channel", "conda-forge"];
      // These tools record packages and environments under the home folder, unless it is moved.
      await run(program, ["create", "--yes", "--prefix", environment, ...channel, "etcd"], folder, {
        HOME: folder,
        MAMBA_ROOT_PREFIX: join(folder, "root"),
        CONDA_PKGS_DIRS: join(folder, "packages"),
      });
      return join(environment, "bin", "etcd");
    },
  };
}

/** An archive laid out as etcd's releases are: one folder, with the program in it. */
export function releaseSource(release: { url: string; sha256: string }): EtcdSource {
  return {
    name: "etcd's own release",
    isAvailable: () => findOnPath("tar") !== undefined,
    async fetchInto(folder) {
      const response = await fetch(release.url, { signal: AbortSignal.timeout(STEP_TIMEOUT_MS) });
      if (!response.ok) throw new Error(`the server answered ${response.status}`);
      const archive = Buffer.from(await response.arrayBuffer());
      if (digestOf(archive) !== release.sha256) throw new Error("its checksum is wrong");

      await writeFile(join(folder, "etcd.tar.gz"), archive);
      await run("tar", ["-xzf", "etcd.tar.gz", "--strip-components=1", "--no-same-owner"], folder);
      return join(folder, "etcd");
    },
  };
}

/** In order of preference. */
export function standardSources(): EtcdSource[] {
  const sources = [debianSource, ...["micromamba", "mamba", "conda"].map(condaSource)];
  const build = RELEASE_BUILDS[`${process.platform}-${process.arch}`];
  if (!build) return sources;

  const archive = `etcd-${RELEASE}-${build.platform}.tar.gz`;
  const url = `https://github.com/etcd-io/etcd/releases/download/${RELEASE}/${archive}`;
  return [...sources, releaseSource({ url, sha256: build.sha256 })];
}

export function findOnPath(program: string): string | undefined {
  return (process.env.PATH ?? "")
    .split(delimiter)
    .filter((folder) => isAbsolute(folder))
    .map((folder) => join(folder, program))
    .find(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

function run(
  program: string,
  parameters: string[],
  folder: string,
  variables: Record<string, string> = {},
): Promise<void> {
  const options = {
    cwd: folder,
    env: { ...process.env, ...variables },
    timeout: STEP_TIMEOUT_MS,
    killSignal: "SIGKILL",
    maxBuffer: 16 * 1024 * 1024,
  } as const;

  return new Promise((resolve, reject) => {
    execFile(program, parameters, options, (error, _output, complaints) => {
      if (!error) {
        resolve();
        return;
      }
      const reason = error.killed ? "timed out" : complaints.trim().split("\n").at(-1);
      reject(new Error(`${program}: ${reason || "failed"}`));
    }).stdin?.end();
  });
}
