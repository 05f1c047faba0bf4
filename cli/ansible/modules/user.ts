import { textOf, type Value } from "../../../apis/values/value.ts";
import { expressionOf, isTemplate } from "../templates/index.ts";
import type { Arguments } from "./arguments.ts";
import {
  both,
  updatePasswordOf,
  flagOr,
  isOneOf,
  listed,
  mayBeOmitted,
  not,
  orElse,
  requireOff,
  unless,
  type Flag,
} from "./choices.ts";
import { step, type Converter } from "./converter.ts";

const DETAILS = [
  "uid",
  "group",
  "name",
  "home",
  "shell",
  "comment",
  "ssh_public_key",
  "ssh_key_file",
  "ssh_fingerprint",
];
/** tend changes only local accounts, and the rest are of other systems. */
const NEEDLESS = ["local", "hidden", "login_class", "profile", "authorization", "role"];
const KEY_ARGUMENTS = ["ssh_key_type", "ssh_key_bits", "ssh_key_file", "ssh_key_comment"];

export const user: Converter = {
  names: ["user"],
  aliases: { user: "name", createhome: "create_home" },

  convert(task) {
    const { args } = task;
    args.pass(...NEEDLESS);
    requireOff(args, "non_unique");
    const [name, state] = [args.require("name"), args.take("state")];
    const removal = {
      removeHome: unless(false, args.flag("remove")),
      force: unless(false, args.flag("force")),
    };
    if (state === "absent") {
      args.pass(...args.names);
      return step({ user: { name, state, ...removal } });
    }
    if (
      both(
        flagOr(args, "force", false),
        flagOr(args, "generate_ssh_key", false),
        not(isOneOf(state, "absent")),
      )
    ) {
      task.differs('"force" does not replace an SSH key that exists');
    }

    const [group, groups] = [args.take("group"), listed(args.take("groups"))];
    const parameters = {
      name,
      state: state === "present" ? undefined : state,
      uid: args.take("uid"),
      group,
      reuseGroup: group === undefined || mayBeOmitted(group) ? false : undefined,
      groups,
      exactGroups: unless(false, both(isGiven(groups), not(flagOr(args, "append", false)))),
      comment: args.take("comment"),
      shell: args.take("shell"),
      home: args.take("home"),
      createHome: orElse(args.flag("create_home"), true),
      moveHome: unless(false, args.flag("move_home")),
      system: unless(false, args.flag("system")),
      ...passwordOf(args),
      ...keyOf(args),
      ...(isTemplate(state) ? removal : {}),
      details: DETAILS.some((field) => task.isRead(field)) || undefined,
    };
    return step({
      user: parameters,
      derive: task.derive({ group: "{{ result.gid | default(omit) }}" }),
    });
  },
};

/** Without `groups`, `exactGroups` would take the user out of all. */
function isGiven(groups: Value | undefined): Flag {
  if (!isTemplate(groups)) return groups !== undefined;
  return `{{ ${expressionOf(groups)} not in [none, omit] }}`;
}

function passwordOf(args: Arguments): Record<string, Value | undefined> {
  return {
    password: args.take("password"),
    updatePassword: updatePasswordOf(args),
    passwordLocked: args.flag("password_lock"),
    passwordMinDays: args.take("password_expire_min"),
    passwordMaxDays: args.take("password_expire_max"),
    passwordWarnDays: args.take("password_expire_warn"),
    expires: dayOf(args),
  };
}

/** Ansible takes seconds since 1970, and any number below zero for never. */
function dayOf(args: Arguments): string | undefined {
  const given = args.take("expires");
  if (given === undefined) return undefined;
  if (isTemplate(given)) {
    const time = expressionOf(given);
    const day = `'never' if ${time} | float < 0 else '%Y-%m-%d' | strftime(${time} | float, utc=true)`;
    return `{{ omit if ${time} in [none, ''] or ${time} == omit else (${day}) }}`;
  }
  const date = new Date(Number(textOf(given)) * 1000);
  if (Number.isNaN(date.getTime())) throw args.gap("expires", "is not a number of seconds");
  return date.getTime() < 0 ? "never" : date.toISOString().slice(0, 10);
}

function keyOf(args: Arguments): Record<string, Value | undefined> {
  const generateKey = args.flag("generate_ssh_key");
  if (!generateKey) {
    args.pass(...KEY_ARGUMENTS, "ssh_key_passphrase");
    return {};
  }
  return {
    generateKey,
    keyType: orElse(args.take("ssh_key_type"), "rsa"),
    keyBits: args.take("ssh_key_bits"),
    keyPath: args.take("ssh_key_file"),
    keyComment: args.take("ssh_key_comment") ?? "ansible-generated on {{ facts.nodename }}",
  };
}
