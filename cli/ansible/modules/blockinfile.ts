import { textOf } from "../../../apis/values/value.ts";
import { isTemplate } from "../templates/index.ts";
import { stateOf } from "./choices.ts";
import { step, type Converter } from "./converter.ts";
import { attributesOf, writingOf } from "./paths/common.ts";
import { makingOf, PATH_ALIASES, placingOf } from "./paths/editing.ts";
import { lacksFields, mayBe, onlyIfOn } from "./paths/values.ts";

/** Hosts that Ansible has managed have their blocks under this. */
const MARKER = "# {mark} ANSIBLE MANAGED BLOCK";

export const blockinfile: Converter = {
  names: ["blockinfile"],
  aliases: { ...PATH_ALIASES, content: "block" },
  convert(task) {
    const { args } = task;
    const [path, attributes, create] = [
      args.require("path"),
      attributesOf(task),
      args.flag("create"),
    ];
    const [state, content = ""] = [stateOf(args), args.take("block")];
    const marker = args.take("marker") ?? MARKER;
    if (!mayBe(task, "marker", /\{mark\}/) && marker !== MARKER) {
      task.differs("a marker without {mark} is given one, so the block is not added at each run");
    }
    if (["insertafter", "insertbefore"].some((name) => mayBe(task, name, /^\(\?\w*m/))) {
      task.differs(
        "the pattern that places the block is tried on each line, not on the whole file",
      );
    }
    lacksFields(task, "backup_file");

    const fixedText = (textOf(content) ?? "?").replace(/\{%.*%\}\n?|\{\{.*?\}\}/gs, "");
    const mayBeEmpty = content === "" || (isTemplate(content) && fixedText === "");
    const placing = placingOf(task);
    return step({
      block: {
        path,
        state,
        marker,
        begin: args.take("marker_begin"),
        end: args.take("marker_end"),
        ...(state !== "absent" && {
          content,
          keepEmpty: mayBeEmpty ? false : undefined,
          ...placing,
          create: onlyIfOn(create),
          ...makingOf(task, create, { path, attributes }),
        }),
        ...attributes,
        ...writingOf(task),
      },
    });
  },
};
