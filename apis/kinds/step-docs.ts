// What the reference says of steps, besides their fields. Each example is a list of steps.
import type { Documented } from "../schema/documented.ts";
import type { ControlName } from "./control-steps.ts";

export const STEP_DOCS: Documented = {
  summary: "The fields that any step may have, and groups of steps.",
  example: `
    - name: add the accounts
      command: { run: "useradd {{ account }}", unless: "id {{ account }}" }
      loop: [web, worker]
      as: account
      when: facts.os_family == "Debian"
    - command: { run: web-status, readOnly: true }
      register: health
      retry: { until: result.stdout == "ready", attempts: 10, every: 2s }
    - steps:
        - command: web-migrate
      rescue:
        - command: web-migrate --undo
        - fail: The migration failed, and was undone.
  `,
  notes: [
    "A failed step ends the run on that node, and a failed item ends its loop. `when` is tested " +
      "for each item. A condition that yields text is an error.",
    "A module may add fields of its own to the result. Its page lists them.",
  ],
};

export const STEP_RESULT = {
  changed: "Whether it changed something.",
  failed: "Whether it failed.",
  skipped: "Whether it was skipped.",
  msg: "Why it failed, if it did.",
  attempts: "With `retry`: how many times it ran.",
  results: "Of a loop: the result of each item.",
};

/** A control step's summary is its schema's description. */
export const CONTROL_STEP_DOCS: Record<
  Exclude<ControlName, "steps">,
  Omit<Documented, "summary">
> = {
  set: {
    example: `
      - set: { workers: "{{ facts.processor_vcpus * 2 }}" }
    `,
    notes: [
      "A name may be a template too. A plan that cannot tell whether such a step runs goes on without its values.",
    ],
  },
  assert: {
    example: `
      - assert:
          that: [facts.memtotal_mb >= 2048, facts.architecture == "x86_64"]
          message: The database needs 2 GiB of memory on x86-64.
    `,
  },
  fail: {
    example: `
      - fail: "{{ facts.distribution }} is not supported."
        when: facts.os_family != "Debian"
    `,
  },
  log: {
    example: `
      - log: "{{ node.name }} runs Linux {{ facts.kernel }}"
    `,
  },
  output: {
    example: `- output: { address: "{{ node.address }}:8080" }`,
    notes: [
      "[Environments](../environments.md#outputs) says who sees them. None may hold a secret.",
    ],
  },
  include: {
    example: `
      - include: site.yaml
        vars: { port: 8080 }
    `,
    notes: [
      "The file is a list of steps, or a map of `params`, `steps` and `handlers`. `params` maps " +
        "names to their defaults, with null for one that is required, and takes values only " +
        "from the including step's `vars`.",
      "With `{repository, ref, path}`, a cluster takes the file from git, with its own templates " +
        "and files. None of the three can be a template.",
    ],
  },
  role: {
    example: `
      - role: nginx
        vars: { nginx_port: 8080 }
      - role: { name: certificates, steps: renew, private: true }
    `,
    notes: ["[Roles](../roles.md) says how one is laid out, and which of its variables win."],
  },
  loadVars: {
    example: `
      - loadVars: "{{ facts.os_family }}.yaml"
      - loadVars: { path: sites, as: sites }
    `,
  },
  stop: {
    example: `
      - stop: true
        when: facts.virtualization_type == "docker"
    `,
    notes: [
      "No `always` runs either, and nothing is pruned. A handler that has been notified stays " +
        "owed until the next run.",
    ],
  },
  flushHandlers: {
    example: `
      - flushHandlers: true
      - command: web-status
    `,
  },
};
