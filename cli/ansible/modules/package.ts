import { textOf, type Value } from "../../../apis/values/value.ts";
import { expressionOf, isTemplate, samplesOf } from "../templates/index.ts";
import type { Arguments } from "./arguments.ts";
import {
  both,
  chosen,
  either,
  flagOr,
  isOneOf,
  listed,
  not,
  requireOff,
  seconds,
  unless,
} from "./choices.ts";
import { step, type Converter, type Step, type Task } from "./converter.ts";

const STATES = {
  present: null,
  installed: null,
  latest: "latest",
  absent: "absent",
  removed: "absent",
};
const UPGRADES = {
  yes: "all",
  True: "all",
  safe: "all",
  dist: "full",
  full: "full",
  no: null,
  False: null,
};
/** These are about how Ansible drives the manager, or how long it keeps trying. */
const NEEDLESS = [
  "use",
  "use_backend",
  "force_apt_get",
  "install_repoquery",
  "lock_timeout",
  "update_cache_retries",
  "update_cache_retry_max_delay",
];
const OUTPUT_FIELDS = ["stdout", "stderr", "stdout_lines", "stderr_lines"];

export const packageConverter: Converter = {
  names: ["package", "apt", "yum", "dnf", "dnf5"],
  aliases: {
    pkg: "name",
    package: "name",
    "update-cache": "update_cache",
    "expire-cache": "update_cache",
    "default-release": "default_release",
    "install-recommends": "install_recommends",
    install_weak_deps: "install_recommends",
    "allow-downgrade": "allow_downgrade",
    allow_downgrades: "allow_downgrade",
    "allow-downgrades": "allow_downgrade",
    "allow-unauthenticated": "allow_unauthenticated",
    disable_gpg_check: "allow_unauthenticated",
    update_only: "only_upgrade",
  },

  convert(task) {
    const { args } = task;
    args.pass(...NEEDLESS);
    requireOff(args, "download_only", "allow_change_held_packages", "fail_on_autoremove", "bugfix");
    const work = workOf(task);
    const cacheAge = seconds(args.take("cache_valid_time"));
    const refresh = either(
      flagOr(args, "update_cache", false),
      cacheAge !== undefined && cacheAge !== "0s",
    );
    const autoremove = unless(false, args.flag("autoremove"));
    const fields = step({ ...work, refresh: unless(false, refresh), cacheAge, autoremove });
    const cleaning = cleaningOf(args);
    if (fields.size === 0) return cleaning;

    noteUnlikeResult(task, !work.name && !work.upgrade && !autoremove);
    const parameters = new Map([
      ...fields,
      ...mannerOf(task, work.state, autoremove !== undefined),
    ]);
    const isByApt = task.module === "apt" || task.module === "package";
    if (isByApt && work.name && work.state !== "absent") parameters.set("manual", true);
    const derive = task.derive({ rc: "{{ 1 if result.failed else 0 }}" });
    return [...cleaning, task.main(step({ package: parameters, derive }))];
  },
};

function noteUnlikeResult(task: Task, isOnlyRefresh: boolean): void {
  const register = textOf(task.written.get("register")) ?? "";
  const isRead = task.site.importing.knowledge.isMentioned(register);
  if (isOnlyRefresh && (isRead || task.written.has("notify"))) {
    task.differs("refreshing the package lists is never a change in tend");
  }
  if (isRead && OUTPUT_FIELDS.some((field) => task.isRead(field))) {
    task.differs("its result does not hold what the package manager printed");
  }
}

function workOf(task: Task): { name?: Value; state?: Value; upgrade?: Value } {
  const { args } = task;
  const name = listed(args.take("name") ?? args.take("deb"));
  const state = stateOf(task);
  const isAll = [name].flat().length === 1 && [name].flat()[0] === "*";
  if (isAll && state === "latest")
    return { upgrade: args.literalFlag("security") ? "security" : "all" };
  requireOff(args, "security");

  const odd = [name]
    .flat()
    .find((it) => typeof it === "string" && !isTemplate(it) && /^@|[<>]/.test(it));
  if (odd)
    throw args.gap("name", "has no counterpart for a group, a module or a range of versions");
  return name === undefined ? { upgrade: chosen(args, "upgrade", UPGRADES) } : { name, state };
}

function stateOf({ args, module, site }: Task): Value | undefined {
  const state = args.take("state");
  if (!isTemplate(state)) return chosen(args, "state", STATES);
  const samples = samplesOf(args.raw("state")?.value ?? state, site.importing);
  const isOld = module !== "apt" && samples.some((it) => it === "installed" || it === "removed");
  const given = expressionOf(state);
  return isOld
    ? `{{ {'installed': 'present', 'removed': 'absent'}.get(${given}, ${given}) }}`
    : state;
}

function mannerOf(
  { args, differs }: Task,
  state: Value | undefined,
  removesUnneeded: boolean,
): Step {
  const isForced = flagOr(args, "force", false);
  if (isForced)
    differs('"force" allows downgrades and unsigned packages, but moves no held package');
  if (
    !/^force-conf(def|old)(,force-conf(def|old))?$/.test(
      args.literal("dpkg_options") ?? "force-confold",
    )
  ) {
    args.drop("dpkg_options", "a settings file that was edited is always kept");
  }
  const policy = args.take("policy_rc_d");
  return step({
    purge: unless(
      false,
      both(flagOr(args, "purge", false), either(isOneOf(state, "absent"), removesUnneeded)),
    ),
    recommends: args.flag("install_recommends"),
    onlyInstalled: unless(false, args.flag("only_upgrade")),
    allowDowngrade: unless(false, either(flagOr(args, "allow_downgrade", false), isForced)),
    unsigned: unless(false, either(flagOr(args, "allow_unauthenticated", false), isForced)),
    startServices: unless(
      true,
      not(isOneOf(isTemplate(policy) ? `{{ ${expressionOf(policy)} | string }}` : policy, "101")),
    ),
    allowErasing: unless(false, args.flag("allowerasing")),
    release: args.take("default_release"),
    enableRepositories: listed(args.take("enablerepo")),
    disableRepositories: listed(args.take("disablerepo")),
    exclude: listed(args.take("exclude")),
  });
}

/** apt's cache of downloads is no state worth keeping. */
function cleaningOf(args: Arguments): Step[] {
  return [
    ...(args.literalFlag("clean") ? [step({ command: "apt-get clean", changedWhen: false })] : []),
    ...(args.literalFlag("autoclean")
      ? [step({ command: "apt-get autoclean", changedWhen: "'Del ' in result.stdout" })]
      : []),
  ];
}
