// capabilities and acl, as the commands that Ansible runs for them.
import { textOf, type Value } from "../../../apis/values/value.ts";
import { isTemplate } from "../templates/index.ts";
import { step, type Converter } from "./converter.ts";
import { lacksFields } from "./paths/values.ts";

const STATES = ["present", "absent"] as const;

export const capabilities: Converter = {
  names: ["capabilities"],
  aliases: { key: "path", cap: "capability" },
  convert(task) {
    const { args } = task;
    task.differs("any other capabilities of the file are removed");
    const path = wordOf(args.require("path"));
    const capability = wordOf(args.require("capability"));
    return args.cases("state", { values: STATES, fallback: "present" }, (state) => {
      const wanted = state === "present" ? capability : "-r";
      const unless = `setcap -q -v ${state === "present" ? capability : "="} ${path}`;
      return step({ command: { run: `setcap ${wanted} ${path}`, unless } });
    });
  },
};

export const acl: Converter = {
  names: ["acl"],
  aliases: { name: "path" },
  convert(task) {
    const { args } = task;
    lacksFields(task, "acl");
    if (args.literalFlag("use_nfsv4_acls")) throw args.gap("use_nfsv4_acls", "has no counterpart");
    const mask = { mask: "--mask", no_mask: "--no-mask" }[args.literal("recalculate_mask") ?? ""];
    const options = [
      ...(args.literalFlag("default") ? ["--default"] : []),
      ...((args.literalFlag("recursive") ?? args.literalFlag("recurse")) ? ["--recursive"] : []),
      ...(args.literalFlag("follow") === false ? ["--physical"] : []),
      ...(mask ? [mask] : []),
    ];
    const [entry, etype, entity = "", permissions] = [
      "entry",
      "etype",
      "entity",
      "permissions",
    ].map((name) => textOf(args.take(name)));
    if (!args.has("state")) throw args.gap("state", "is converted only as present or absent");
    return args.cases("state", { values: STATES, fallback: "present" }, (state) => {
      const parts = state === "present" ? [etype, entity, permissions] : [etype, entity];
      const deed = [
        state === "present" ? "--modify" : "--remove",
        wordOf(entry ?? parts.join(":")),
      ];
      const words = [...options, ...deed, "--", wordOf(args.require("path"))].join(" ");
      // setfacl's test prints "*,*" for each file that is right already.
      const unless = `sh -c 'said=$(setfacl --test "$@") && ! echo "$said" | grep -qv "[*],[*]$"' sh ${words}`;
      return step({ command: { run: `setfacl ${words}`, unless } });
    });
  },
};

/** In a command line, a value is one word already. */
function wordOf(value: Value): string {
  const text = textOf(value) ?? "";
  const own = isTemplate(text) ? text.replace(/\{\{.*?\}\}/gs, "") : text;
  return /^[\w@%+=:,./-]*$/.test(own)
    ? text
    : `"${text.replace(/\{\{.*?\}\}|["\\]/gs, (it) => (it.length > 1 ? it : `\\${it}`))}"`;
}
