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
