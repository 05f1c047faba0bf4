// Ansible at its fastest: with Mitogen, all hosts at once, and no facts gathered.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { writeFiles } from "../support/temporary.ts";
import { fromDebian } from "./debian.ts";
import { runAlone } from "./measure.ts";
import type { Contender, Course } from "./race.ts";
import { JINJA_TEMPLATE, type Workload } from "./workload.ts";

const PYTHON = "/usr/bin/python3";
const LIBRARY = "/usr/lib/python3/dist-packages";

export interface Ansible {
  program: string;
  libraries: string[];
}

/** Debian's packages, of which those that are not installed are unpacked. */
export function obtainAnsible(): Ansible {
  const rootOf = (name: string, path: string) => (existsSync(path) ? "/" : fromDebian(name).tree);
  const core = rootOf("ansible-core", "/usr/bin/ansible-playbook");
  const mitogen = rootOf("ansible-mitogen", `${LIBRARY}/ansible_mitogen`);
  return {
    program: join(core, "usr/bin/ansible-playbook"),
    libraries: [mitogen, core].map((root) => join(root, LIBRARY)),
  };
}

export function mitogenContender(
  { program, libraries }: Ansible,
  { workload, hosts }: Course,
  sshConfig: string,
  addresses: string[],
): Contender {
  const prepare: Contender["prepare"] = (own, base) => {
    writeFiles(own, {
      "templates/service.j2": JINJA_TEMPLATE,
      "site.json": JSON.stringify([playOf(workload, base)]),
      hosts: hosts.map((name, index) => `${name} ansible_host=${addresses[index]}\n`).join(""),
    });
    const env = {
      HOME: own,
      LC_ALL: "C.UTF-8",
      PYTHONPATH: libraries.join(":"),
      ANSIBLE_STRATEGY: "mitogen_linear",
      ANSIBLE_STRATEGY_PLUGINS: join(libraries[0]!, "ansible_mitogen/plugins/strategy"),
      ANSIBLE_SSH_ARGS: `-F ${sshConfig}`,
      ANSIBLE_PYTHON_INTERPRETER: PYTHON,
    };
    const words = ["-f", `${hosts.length}`, "-i", join(own, "hosts"), join(own, "site.json")];
    const converge = () => runAlone(PYTHON, [program, ...words], env);
    return { first: converge, again: converge };
  };
  return { name: "Ansible with Mitogen", isSlow: true, prepare };
}

function playOf(workload: Workload, base: string) {
  const at = (path: string) => `{{ root }}/${path}`;
  const tasks = [
    ...workload.folders.map((path) => ({
      file: { path: at(path), state: "directory", mode: "0755" },
    })),
    ...workload.files.map(({ path, service, port }) => ({
      template: { dest: at(path), src: "service.j2", mode: "0644" },
      vars: { service, port },
    })),
    ...workload.lines.map(({ path, key, line }) => ({
      lineinfile: { path: at(path), regexp: `^${key} =`, line, create: true, mode: "0644" },
    })),
    ...workload.links.map(({ path, target }) => ({
      file: { path: at(path), src: at(target), state: "link" },
    })),
    ...workload.stamps.map((path) => ({
      command: { argv: ["/usr/bin/touch", at(path)], creates: at(path) },
    })),
  ];
  const vars = {
    host: "{{ inventory_hostname }}",
    root: `${base}/{{ host }}`,
    tier: "production",
    backends: workload.backends,
  };
  return { hosts: "all", gather_facts: false, vars, tasks };
}
