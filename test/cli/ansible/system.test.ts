// What no throwaway host can show: the steps for a shared kernel or SELinux, and what is refused.
import { expect, test } from "vitest";
import { importProject, playOf } from "./project.ts";

async function importTasks(tasks: string) {
  const { specs, findings } = await importProject({ "site.yml": playOf(tasks) });
  return { steps: specs()[0].steps, findings };
}

test("kernel modules, SELinux, a reboot and deb822 sources become their counterparts", async () => {
  const { steps } = await importTasks(`
- modprobe: { name: bonding, params: mode=1 miimon=100, persistent: present }
- modprobe: name=dummy
- seboolean: name=httpd_can_network_connect state=yes persistent=yes
- reboot: { reboot_timeout: 900 }
- deb822_repository: { name: Our Shop, uris: "https://example.com/a", suites: "a,b", enabled: no }`);
  expect(steps).toEqual([
    { kernelModule: { name: "bonding", options: { mode: "1", miimon: "100" } } },
    { kernelModule: { name: "dummy", atBoot: false } },
    {
      command: {
        run: "setsebool -P httpd_can_network_connect 1",
        unless: "grep -q ^1 /sys/fs/selinux/booleans/httpd_can_network_connect",
      },
    },
    { reboot: { timeout: "900s" } },
    {
      aptSource: {
        file: "our-shop",
        fields: {
          Enabled: false,
          "X-Repolib-Name": "Our Shop",
          Suites: ["a", "b"],
          Types: "deb",
          URIs: "https://example.com/a",
        },
        mode: "0644",
      },
    },
  ]);
});

test("yum's older words for a state are translated only where a variable may hold them", async () => {
  const { steps } = await importTasks(`
- { yum: { name: a, state: "{{ old }}" }, vars: { old: installed } }
- { yum: { name: a, state: "{{ new }}" }, vars: { new: latest } }`);
  expect(steps[0].package.state).toContain("'installed': 'present'");
  expect(steps[1].package.state).toBe("{{ new }}");
});

test("what cannot be made to do the same is a gap, and a job's values are pointed out", async () => {
  const { findings } = await importTasks(`
- apt_repository: repo=ppa:a/b
- dnf: { name: "@tools" }
- systemd: { name: a, state: started, scope: user }
- user: { name: a, skeleton: /etc/other }
- cron: { name: a, job: "rm {{ folder }}" }`);
  expect(findings.map((it) => it.split(" ").slice(0, 3).join(" "))).toEqual([
    'gap site.yml:3 "repo"',
    'gap site.yml:4 "name"',
    'gap site.yml:5 "scope"',
    'gap site.yml:6 "skeleton"',
    "unquoted site.yml:7 the",
  ]);
});

test.each([
  [
    "firewalld: {service: http, permanent: yes, immediate: yes, state: enabled}",
    { firewalld: { service: "http" } },
  ],
  [
    "rpm_key: key=https://example.com/k.asc",
    { packageKey: { from: "https://example.com/k.asc", manager: "dnf" } },
  ],
  [
    "pip: {name: six, version: 1.16.0, virtualenv: /srv/v}",
    { pip: { name: "six", version: "1.16.0", virtualenv: "/srv/v", createWith: "virtualenv" } },
  ],
])("%s becomes its counterpart", async (task, step) => {
  expect(await importTasks(`- ${task}`)).toEqual({ steps: [step], findings: [] });
});

test.each([
  ["pacman: name=git", /pacman --sync/, { unless: "pacman --deptest -- git" }],
  ["zypper: name=git", /^zypper .* install .* git/, { unless: expect.stringMatching(/rpm /) }],
  [
    "zypper_repository: name=shop repo=https://example.com/r",
    /addrepo .*https:\/\/example.com\/r shop$/,
    { unless: "zypper repos shop" },
  ],
  [
    "seport: ports=2222 proto=tcp setype=ssh_port_t",
    /--add --type ssh_port_t --proto tcp 2222/,
    { unless: expect.stringMatching(/^semanage port --list .* 2222$/) },
  ],
  [
    "openssl_dhparam: path=/etc/dh.pem size=2048",
    /^openssl dhparam -out \/etc\/dh.pem 2048$/,
    { creates: "/etc/dh.pem" },
  ],
])("%s becomes a guarded command, and is reported", async (task, run, guard) => {
  const { steps, findings } = await importTasks(`- ${task}`);
  expect(steps.map((it) => it.shell ?? it.command)).toEqual([
    { run: expect.stringMatching(run), ...guard },
  ]);
  expect(findings).toEqual([expect.stringMatching(/site.yml:3 it becomes a command/)]);
});

test("pamd takes out one rule, however it is spaced", async () => {
  const { steps } = await importTasks(
    "- pamd: name=sshd type=auth control=required module_path=pam_x.so state=absent",
  );
  const { match, ...rest } = steps[0].line;
  expect(rest).toEqual({ path: "/etc/pam.d/sshd", state: "absent" });
  const own = ["auth required pam_x.so", "  auth\trequired   pam_x.so debug"];
  const others = ["auth optional pam_x.so", "auth required pam_x.so.1", "#auth required pam_x.so"];
  expect([...own, ...others].filter((line) => new RegExp(match).test(line))).toEqual(own);
});

test("synchronize copies a folder, and says what is not kept", async () => {
  const { specs, findings } = await importProject({
    "site.yml": playOf("- synchronize: src=pages/ dest=/srv/pages"),
    "files/pages/index.html": "hello\n",
  });
  expect(specs()[0].steps).toEqual([{ directory: { path: "/srv/pages", source: "pages" } }]);
  expect(findings).toEqual([expect.stringMatching(/site.yml:3 times, owners and links/)]);
});
