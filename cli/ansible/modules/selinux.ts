// tend has no modules for SELinux, so these become its own tools, each behind a question.
import { textOf, type Value } from "../../../apis/values/value.ts";
import { expressionOf, isTemplate } from "../templates/index.ts";
import { flagOr, listed } from "./choices.ts";
import { AS_COMMAND, option, switched } from "./command-words.ts";
import { step, type Converter, type Step } from "./converter.ts";

const CONFIG = "/etc/selinux/config";

export const seboolean: Converter = {
  names: ["seboolean"],
  convert({ args, differs }) {
    args.pass("ignore_selinux_state");
    differs(`${AS_COMMAND}, and runs only while the present value is another`);
    const [name = ""] = option("", args.require("name"));
    const isOn = flagOr(args, "state", false);
    const digit =
      typeof isOn === "string" ? `{{ ${expressionOf(isOn)} | int }}` : String(Number(isOn));
    const run = [
      "setsebool",
      ...switched("-P", flagOr(args, "persistent", false)),
      name,
      digit,
    ].join(" ");
    return step({ command: { run, unless: `grep -q ^${digit} /sys/fs/selinux/booleans/${name}` } });
  },
};

export const selinux: Converter = {
  names: ["selinux"],
  aliases: { conf: "configfile", file: "configfile" },
  convert(task) {
    const { args } = task;
    const path = args.take("configfile") ?? CONFIG;
    const [state, policy] = [args.require("state"), args.take("policy")];
    const setting = (name: string, value: Value): Step =>
      step({ line: { path, match: `^${name}=`, line: `${name}=${textOf(value)}` } });
    task.differs(
      "the running mode is set by a command, and its result does not say whether a reboot is needed",
    );
    const enforces = isTemplate(state)
      ? `{{ (${expressionOf(state)} == 'enforcing') | int }}`
      : Number(state === "enforcing");
    const enforce = "/sys/fs/selinux/enforce";
    return [
      setting("SELINUX", state),
      ...(policy === undefined ? [] : [setting("SELINUXTYPE", policy)]),
      step({
        command: {
          run: `setenforce ${enforces}`,
          removes: enforce,
          unless: `grep -q ${enforces} ${enforce}`,
        },
      }),
    ];
  },
};

export const seport: Converter = {
  names: ["seport"],
  convert({ args, differs }) {
    args.pass("reload", "ignore_selinux_state");
    differs(AS_COMMAND);
    const [type = "", protocol = ""] = ["setype", "proto"].flatMap((name) =>
      option("", args.require(name)),
    );
    const ports = [listed(args.require("ports")) ?? []].flat().flatMap((port) => option("", port));
    return args.cases("state", { values: ["present", "absent"], fallback: "present" }, (state) =>
      ports.map((port) => {
        const isLabelled = `semanage port --list | grep -w ^${type} | grep -w ${protocol} | tr -s ', ' '\\n' | grep -qx ${port}`;
        const change = (verb: string): string =>
          `semanage port --${verb} --type ${type} --proto ${protocol} ${port}`;
        if (state === "absent")
          return step({ shell: { run: change("delete"), unless: `! ${isLabelled}` } });
        return step({
          shell: { run: `${change("add")} || ${change("modify")}`, unless: isLabelled },
        });
      }),
    );
  },
};
