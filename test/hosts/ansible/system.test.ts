import { join } from "node:path";
import { expect, test } from "vitest";
import { effort } from "../../support/effort.ts";
import { expectSameAsAnsible, IMPORTED, type Trial } from "../support/oracle.ts";
import { offerTestPackages, serveExchange } from "../support/shop.ts";

const folder = join(import.meta.dirname, "system");

/** Each holds the time at which it was written, or is random. */
const UNLIKE = [/^\/var\/spool\/cron\/crontabs\/\w+$/, /\/id_\w+(\.pub)?$/];

const UNITS = {
  "t-barred": "[Unit]\nConditionPathExists=/nowhere\n[Service]\nExecStart=/bin/sleep infinity\n",
  "t-once": "[Service]\nType=oneshot\nExecStart=/bin/touch /etc/ran\n",
};

interface Case extends Trial {
  playbook: string;
  changedAgain?: string[];
  /** A script that must print the same on both hosts, for what no file shows. */
  alike?: string;
}

const USUAL: Case[] = [
  {
    playbook: "usual.yml",
    prepare: async (host) => {
      await offerTestPackages(host);
      await host.sh("useradd --groups adm bob");
      for (const [name, text] of Object.entries(UNITS))
        await host.write(`/etc/systemd/system/${name}.service`, text);
    },
    changedAgain: ["restart and disable", "run once"],
    alike:
      "crontab -l; crontab -u web -l; stat -c '%U %a' ~web/.ssh/*; cat /proc/sys/net/ipv4/ip_forward",
  },
];

const RARE: Case[] = [
  {
    playbook: "packages.yml",
    prepare: async (host) => {
      await offerTestPackages(host);
      await serveExchange(host);
    },
    // gpg leaves a copy, and notes of its own among the keys.
    ignore: [/^\/etc\/apt\/(trusted|keyrings\/vendor)\.gpg~?$/, /^\/root\/\.gnupg$/],
    alike: `debconf-show t-app; gpg --homedir /run --show-keys --with-colons /etc/apt/trusted.gpg /etc/apt/keyrings/vendor.gpg | grep -c ^pub`,
  },
  {
    playbook: "settings.yml",
    // The report names the first.
    ignore: [/^\/etc\/machine-info$/, /^\/var\/cache\/tend-receipts$/],
    prepare: `printf '%s\n' '0 1 * * * by-hand' '#Ansible: old' '@daily old' | crontab -`,
    alike:
      "crontab -l; hostname; locale -a; iptables -S; ip6tables -S; findmnt -no OPTIONS /srv/ram; date +%Z",
  },
  {
    playbook: "databases.yml",
    packages: ["mariadb-server", "python3-pymysql", "postgresql", "python3-psycopg2"],
    prepare: `if which pg_lsclusters; then
      pg_dropcluster 15 main; pg_createcluster 15 main -o ssl=off --start || journalctl -n 20 >&2; pg_lsclusters | grep online
    fi`,
    ignore: [/^\/var\/(lib|log)\/(mysql|postgresql)$/, /^\/etc\/ssl$/],
    alike: String.raw`mariadb -e "SHOW CREATE DATABASE shop; SHOW DATABASES; SHOW GRANTS FOR shop@localhost; SHOW GRANTS FOR copy"
      cd /; runuser -u postgres -- psql -d shop -c '\du' -c '\l shop' -c '\dn+'
      PGPASSWORD="it's \\ secret" psql -h 127.0.0.1 -U shop -c 'SELECT 1'`,
  },
  {
    playbook: "firewalls.yml",
    packages: ["ufw"],
    alike: "ufw status verbose",
  },
];

test.for(effort(USUAL, [...USUAL, ...RARE]))(
  "the import of $playbook does what Ansible does",
  { timeout: 300_000 },
  async ({ changedAgain, alike = "", ignore = [], ...trial }) => {
    const ignored = [...UNLIKE, ...ignore];
    const { hosts, report } = await expectSameAsAnsible(
      { folder, ignore: ignored, ...trial },
      changedAgain,
    );
    expect(await hosts.imported.sh(alike)).toBe(await hosts.original.sh(alike));
    const plan = await hosts.imported.report(["plan", "-f", IMPORTED]);
    expect(plan.problem, "why a plan failed").toBeUndefined();
    expect(report).not.toContain("has no counterpart");
  },
);
