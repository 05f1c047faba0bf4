// Tools that few hosts have. Most take long to install, and are tried only with `TEND_THOROUGH`.
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { effort } from "../../support/effort.ts";
import { offerPackages } from "../support/apt-repository.ts";
import { EXCHANGE, freshHost, type TestHost } from "../support/host.ts";
import { publishRpms, RPM_REPOSITORY } from "../support/rpms.ts";
import { serveExchange, SHOP } from "../support/shop.ts";
import { KEY, makeKey } from "../support/signing.ts";
import { steps } from "../support/steps.ts";

const WHEELS = `for version in 1.0 2.0; do
  mkdir -p /run/$version/t_tool-$version.dist-info ${EXCHANGE}/wheels; cd /run/$version/t_tool-*
  printf 'Metadata-Version: 2.1\\nName: t_tool\\nVersion: %s\\n' $version > METADATA
  printf 'Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n' > WHEEL
  touch RECORD; cd ..; zip -qr ${EXCHANGE}/wheels/t_tool-$version-py3-none-any.whl .
done`;

async function hostWith(...packages: string[]) {
  const host = await freshHost();
  await offerPackages(host, packages);
  await host.sh(
    `DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends ${packages.join(" ")}`,
  );
  return host;
}

/** Imports these tasks, and gives the statuses of their steps in each of two runs. */
async function runTwice(host: TestHost, tasks: string[]) {
  await host.write(
    "/run/site.yml",
    `- hosts: all\n  tasks: [${tasks.map((it) => `{${it}}`).join(", ")}]\n`,
  );
  await host.sh("rm -rf /run/out; tend import ansible /run/site.yml --out /run/out");
  const run = async () => {
    const report = await host.report(["apply", "-f", "/run/out"]);
    return report.steps.map(({ status, problem }) => problem?.message ?? status).join(" ");
  };
  return [await run(), await run()];
}

async function offerRpms(host: TestHost) {
  await makeKey(host, "key", "rsa2048");
  const names = ["t-font-a", "t-font-b", "t-pin", "t-loose", "t-7-odd", "t-lib"];
  await publishRpms(host, [
    ...names.map((name) => ({ name })),
    { name: "t-pin", version: "2.0" },
    { name: "t-app", tags: "Requires: t-lib" },
  ]);
}

const installedRpms = (host: TestHost) =>
  host.sh("rpm -qa --qf '%{NAME}-%{VERSION}\\n' 't-*' | sort | xargs");

const TRIALS = {
  async pip() {
    const host = await hostWith("python3-venv");
    await host.sh(`${WHEELS}; install -d -o mail /srv/web`);
    const pip = (fields: string) =>
      steps(
        `pip: {${fields}, virtualenv: /srv/web/env, createWith: /usr/bin/python3 -m venv, options: --no-index -f ${EXCHANGE}/wheels}, runAs: mail`,
      );
    const listed = () =>
      host.sh("cd /srv/web/env/lib/*/site-packages; stat -c '%U %n' t_tool* || :");
    await host.converge(pip("name: T.Tool==1.0"));
    expect(await listed()).toBe("mail t_tool-1.0.dist-info\n");
    const { run } = await host.apply(pip("name: t-tool, version: 2.0"));
    expect(await host.apply(pip('name: "t-tool>=1,<3"'), { name: "other" })).toMatchObject({
      status: "succeeded",
      changed: 0,
    });
    await host.report(["revert", run]);
    expect(await listed()).toBe("mail t_tool-1.0.dist-info\n");
    expect(await host.apply(pip("name: t-tool, state: latest"), { name: "other" })).toMatchObject({
      changed: 1,
    });

    const task = `pip: {name: t-tool, virtualenv: /srv/other, virtualenv_command: /usr/bin/python3 -m venv, extra_args: "{{ '--no-index -f ${EXCHANGE}/wheels' }}"}`;
    expect(await runTwice(host, [task])).toEqual(["changed", "unchanged"]);
  },

  async mariadb() {
    const host = await hostWith("mariadb-server");
    const account = (fields: string) => `mysqlUser: {name: "o'hara", ${fields}}`;
    await host.converge(
      steps(
        account('password: one, privileges: "*.*:REPLICATION CLIENT/a.*:ALL,GRANT/b.*:SELECT"'),
      ),
    );
    const { steps: done } = await host.converge(
      steps(account('password: two, privileges: "a.*:SELECT", require: SSL')),
    );
    expect(done[0]?.diff).toContain("ALTER USER 'o''hara'@'localhost' with another password\n");
    const shown = await host.sh(
      `mariadb -Nre "SHOW GRANTS FOR 'o''hara'@localhost; SELECT PASSWORD('two')"`,
    );
    const [usage, ...rest] = shown.trim().split("\n");
    expect(usage).toMatch(/^GRANT USAGE .* REQUIRE SSL$/);
    expect(usage).toContain(rest.pop());
    expect(rest).toEqual(["GRANT SELECT ON `a`.* TO `o'hara`@`localhost`"]);

    const odd = String.raw`"<a> & '\\"`;
    const report = await host.apply(
      steps(
        `mysql: {sql: ["SELECT %s AS it, NULL AS nothing", "DELETE FROM mysql.db WHERE 0"], values: [${odd}]}, register: asked`,
        `assert: {that: ["asked.rows == [[{'it': odd, 'nothing': none}], []]", not asked.changed]}, vars: {odd: ${odd}}`,
        "mysql: {sql: CREATE USER root@localhost IDENTIFIED BY %s, values: [hunter2]}",
      ),
    );
    expect(report.problem?.message).toContain("CREATE USER failed");
    expect(JSON.stringify(report)).not.toContain("hunter2");
  },

  async npm() {
    const host = await freshHost();
    await serveExchange(host);
    const release = { name: "t-tool", version: "1.0.0", dist: { tarball: `${SHOP}/t.tgz` } };
    const listing = {
      name: "t-tool",
      "dist-tags": { latest: "1.0.0" },
      versions: { "1.0.0": release },
    };
    await host.write(`${EXCHANGE}/t-tool`, JSON.stringify(listing));
    await host.write("/run/package/package.json", JSON.stringify(release));
    await host.sh(`tar -C /run -czf ${EXCHANGE}/t.tgz package`);
    const task = (fields: string) =>
      `npm: {name: t-tool, global: yes, registry: "${SHOP}", ${fields}}, environment: {PATH: "${dirname(process.execPath)}:/usr/bin:/bin", npm_config_prefix: /opt/npm}`;
    const once = ["changed unchanged", "unchanged unchanged"];
    expect(await runTwice(host, [task("version: 1.0.0"), task("state: latest")])).toEqual(once);
    expect(await runTwice(host, [task("state: absent")])).toEqual(["changed", "unchanged"]);
  },

  async firewalld() {
    const host = await hostWith("firewalld");
    const spec = steps(
      "firewalld: {service: https}",
      "firewalld: {zone: internal, port: 5432/tcp}",
    );
    await host.sh("systemctl stop firewalld");
    const { run } = await host.apply(spec);
    expect(await host.sh("firewall-offline-cmd --list-services")).toContain("https");
    await host.report(["revert", run]);
    expect(await host.sh("firewall-offline-cmd --list-services")).not.toContain("https");

    await host.sh("systemctl start firewalld");
    expect(
      await runTwice(host, [
        "firewalld: {port: 80/tcp, state: enabled, permanent: yes, immediate: yes}",
      ]),
    ).toEqual(["changed", "unchanged"]);
    expect(await host.sh("firewall-cmd --list-ports; firewall-cmd --permanent --list-ports")).toBe(
      "80/tcp\n80/tcp\n",
    );
  },

  async dnf() {
    const host = await freshHost();
    await Promise.all([offerRpms(host), serveExchange(host)]);
    await host.write("/etc/dnf/vars/releasever", "12\n");
    await host.write("/etc/dnf/plugins/local.conf", "[main]\nenabled=false\n");
    // Without apt, tend takes the host for one of dnf's.
    await host.sh("rm /usr/bin/apt-get; mkdir -p /etc/yum.repos.d");
    const [first, second] = await runTwice(host, [
      `rpm_key: {key: ${KEY}}`,
      `yum_repository: {name: extra, description: Extra, baseurl: "file://${RPM_REPOSITORY}", gpgcheck: yes, enabled: no}`,
      'yum: {name: "t-font-*,t-pin-1.0,t-7-odd", state: installed, enablerepo: extra}',
      `dnf: {name: "${SHOP}/rpms/t-loose-1.0-1.noarch.rpm", allowerasing: yes}`,
      'dnf: {name: "*", state: latest, enablerepo: extra, exclude: t-pin, update_cache: yes}',
    ]);
    expect([first, second]).toEqual([
      "changed changed changed changed unchanged",
      "unchanged unchanged unchanged unchanged unchanged",
    ]);
    expect(await installedRpms(host)).toBe(
      "t-7-odd-1.0 t-font-a-1.0 t-font-b-1.0 t-loose-1.0 t-pin-1.0\n",
    );
  },

  async zypper() {
    const host = await hostWith("zypper");
    await offerRpms(host);
    // Debian's rpm keeps its database in the home, where zypper does not look.
    await host.write("/etc/rpm/macros", "%_dbpath /var/lib/rpm\n");
    const runs = await runTwice(host, [
      `zypper_repository: {name: shop, repo: "file://${RPM_REPOSITORY}", disable_gpg_check: yes, auto_import_keys: yes}`,
      "zypper: {name: \"{{ ['t-app', 't-loose'] }}\"}",
      "zypper: {name: [t-pin, t-unknown], state: absent}",
    ]);
    expect(runs).toEqual(["changed changed unchanged", "unchanged unchanged unchanged"]);
    expect(await installedRpms(host)).toBe("t-app-1.0 t-lib-1.0 t-loose-1.0\n");
  },

  async pacman() {
    const host = await hostWith("pacman-package-manager", "makepkg", "libarchive-tools");
    await host.write(
      "/etc/pacman.conf",
      "[options]\nSigLevel = Never\n[shop]\nServer = file:///srv/shop\n",
    );
    await host.sh(`mkdir -p /srv/shop /var/lib/pacman; cd /srv/shop
      for name in t-a t-b; do
        printf 'pkgname = %s\\npkgver = 1-1\\narch = any\\nsize = 1\\n' $name > .PKGINFO
        tar czf $name-1-1-any.pkg.tar.gz .PKGINFO
      done
      repo-add -q shop.db.tar.gz *.pkg.tar.gz; pacman --noconfirm -U t-b-*`);
    const runs = await runTwice(host, [
      "pacman: {name: \"{{ ['t-a'] }}\", update_cache: yes}",
      "pacman: {name: [t-b, t-c], state: absent}",
    ]);
    expect(runs).toEqual(["unchanged changed changed", "unchanged unchanged unchanged"]);
    expect(await host.sh("pacman -Qq")).toBe("t-a\n");
  },
};

test("tasks that become commands run only while they are needed", async () => {
  const host = await freshHost();
  await host.write("/srv/Makefile", "out:\n\techo $(WORD) > out\n");
  await host.write(
    "/etc/pam.d/web",
    "auth required pam_unix.so\nsession  optional pam_motd.so noupdate\n",
  );
  const runs = await runTwice(host, [
    "make: {chdir: /srv, target: out, params: {WORD: \"{{ 'a b' }}\"}}",
    "openssl_dhparam: {path: /srv/dh.pem, size: 512, mode: 0640}",
    "pamd: {name: web, type: session, control: optional, module_path: pam_motd.so, state: absent}",
  ]);
  expect(runs).toEqual([
    "changed changed changed changed",
    "unchanged unchanged unchanged unchanged",
  ]);
  expect(await host.sh("cat /srv/out /etc/pam.d/web; stat -c %a /srv/dh.pem")).toBe(
    "a b\nauth required pam_unix.so\n640\n",
  );
});

test.for(effort([], Object.entries(TRIALS)))(
  "%s does what a step asks, once",
  { timeout: 400_000 },
  ([, trial]) => trial(),
);
