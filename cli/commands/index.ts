import type { Command } from "commander";

type Loader = () => Promise<{ register: (program: Command) => void }>;

/** As `tend --help` lists them. */
export const SECTIONS: Record<string, Record<string, Loader>> = {
  "Applying manifests": {
    apply: () => import("./apply.ts"),
    plan: () => import("./plan.ts"),
    check: () => import("./check.ts"),
    render: () => import("./render.ts"),
    sync: () => import("./sync.ts"),
    import: () => import("./import.ts"),
  },
  Runs: {
    run: () => import("./run.ts"),
    exec: () => import("./exec.ts"),
    wait: () => import("./wait.ts"),
    logs: () => import("./logs.ts"),
    cancel: () => import("./cancel.ts"),
    retry: () => import("./retry.ts"),
    revert: () => import("./revert.ts"),
    drift: () => import("./drift.ts"),
    forget: () => import("./forget.ts"),
    pause: () => import("./pause.ts"),
    resume: () => import("./resume.ts"),
    release: () => import("./release.ts"),
  },
  "Objects and Events": {
    get: () => import("./get.ts"),
    describe: () => import("./describe.ts"),
    search: () => import("./search.ts"),
    graph: () => import("./graph.ts"),
    explain: () => import("./explain.ts"),
    label: () => import("./label.ts"),
    delete: () => import("./delete.ts"),
    secret: () => import("./secret.ts"),
    events: () => import("./events.ts"),
    emit: () => import("./emit.ts"),
  },
  "Services and Environments": {
    deploy: () => import("./deploy.ts"),
    rollback: () => import("./rollback.ts"),
    drain: () => import("./drain.ts"),
    function: () => import("./function.ts"),
    network: () => import("./network.ts"),
    env: () => import("./env.ts"),
    opentofu: () => import("./opentofu.ts"),
  },
  "Watching a cluster": {
    status: () => import("./status.ts"),
    doctor: () => import("./doctor.ts"),
    ui: () => import("./ui.ts"),
    audit: () => import("./audit.ts"),
  },
  Users: {
    whoami: () => import("./whoami.ts"),
    login: () => import("./login.ts"),
    context: () => import("./context.ts"),
    user: () => import("./user.ts"),
    token: () => import("./token.ts"),
  },
  "Making and keeping a cluster": {
    dev: () => import("./dev.ts"),
    bootstrap: () => import("./bootstrap.ts"),
    node: () => import("./node.ts"),
    upgrade: () => import("./upgrade.ts"),
    pack: () => import("./pack.ts"),
    backup: () => import("./backup.ts"),
    restore: () => import("./restore.ts"),
    store: () => import("./store.ts"),
    ca: () => import("./ca.ts"),
    init: () => import("./init.ts"),
    invite: () => import("./invite.ts"),
    join: () => import("./join.ts"),
    daemon: () => import("./daemon.ts"),
  },
  Reference: {
    docs: () => import("./docs.ts"),
    schema: () => import("./schema.ts"),
    completion: () => import("./completion.ts"),
  },
};

export const COMMANDS = new Map(Object.values(SECTIONS).flatMap((it) => Object.entries(it)));
