// Small Debian packages, in signed repositories.
import { join } from "node:path";
import { writeFiles } from "../../support/temporary.ts";
import { INDEX_PACKAGES } from "./apt-repository.ts";
import { EXCHANGE, type TestHost } from "./host.ts";
import { GPG, KEY } from "./signing.ts";

export interface Deb {
  name: string;
  version?: string;
  architecture?: string;
  /** More lines of its control file. */
  control?: string;
  /** By path, without the first slash. Those in `DEBIAN/` are its scripts. */
  files?: Record<string, string>;
}

/** PackageKit knows a security fix by these fields. */
const AS_SECURITY = "sed -i 's/^Origin:.*/Origin: Debian\\nLabel: Debian-Security/' Release";

/** Adds packages to the flat repository `EXCHANGE/NAME`. */
export async function publish(host: TestHost, repository: string, debs: Deb[]) {
  for (const { name, version = "1.0", architecture = "all", control = "", files } of debs) {
    const fields = `Package: ${name}\nVersion: ${version}\nArchitecture: ${architecture}\n${control}`;
    writeFiles(join(host.exchange, "build", `${name}_${version}_${architecture}`), {
      "DEBIAN/control": `${fields.trim()}\nMaintainer: Tests <tests@example.com>\nDescription: A test\n`,
      ...files,
    });
  }
  await host.sh(`mkdir -p ${EXCHANGE}/${repository} ${EXCHANGE}/build; cd ${EXCHANGE}/${repository}
    for tree in $(ls ../build); do
      chmod -R go+rX ../build/$tree; chmod -f 755 ../build/$tree/DEBIAN/{pre,post}* || :
      dpkg-deb -Znone --build ../build/$tree . > /dev/null
    done
    rm -rf ../build InRelease
    ${INDEX_PACKAGES}
    ${repository === "security" ? AS_SECURITY : ""}
    ${GPG} --clearsign --output InRelease Release`);
}

/** Leaves the host with these repositories alone, and no lists. `file:` would link to live ones. */
export async function useOnly(host: TestHost, ...repositories: string[]) {
  const lines = repositories.map((it) => `deb [signed-by=${KEY}] copy:${EXCHANGE}/${it} ./\n`);
  // Container images turn off the caches that a plan must not write.
  await host.sh(
    "rm -rf /etc/apt/sources.list.d/* /var/lib/apt/lists/* /etc/apt/apt.conf.d/docker-*",
  );
  await host.write("/etc/apt/sources.list", lines.join(""));
}

/** Such as `1.0 install ok installed`, or nothing. */
export async function statusOf(host: TestHost, name: string) {
  return (await host.run(["dpkg-query", "--show", "--showformat=${Version} ${Status}", name]))
    .stdout;
}
