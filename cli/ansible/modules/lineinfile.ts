import { textOf } from "../../../apis/values/value.ts";
import { isTemplate } from "../templates/index.ts";
import { stateOf } from "./choices.ts";
import { step, type Converter } from "./converter.ts";
import { attributesOf, writingOf } from "./paths/common.ts";
import { makingOf, PATH_ALIASES, placingOf } from "./paths/editing.ts";
import { choose, lacksFields, onlyIfOn } from "./paths/values.ts";

export const lineinfile: Converter = {
  names: ["lineinfile"],
  aliases: { ...PATH_ALIASES, regex: "regexp", value: "line" },
  convert(task) {
    const { args } = task;
    const [path, state, attributes] = [args.require("path"), stateOf(args), attributesOf(task)];
    const [regexp, containing] = [args.take("regexp"), args.take("search_string")];
    const [line, backrefs, create] = [
      args.take("line"),
      args.flag("backrefs"),
      args.flag("create"),
    ];
    const firstmatch = args.flag("firstmatch");
    const placing = placingOf(task);

    const text = isTemplate(line) ? "" : (textOf(line) ?? "");
    if (/\n./s.test(text)) {
      throw args.gap(
        "line",
        'is several lines, which Ansible never finds again: use a "block" step',
      );
    }
    if (text.endsWith("\n") && regexp === undefined) {
      task.differs("the line's final newline is dropped, so it is not added again at each run");
    }
    lacksFields(task, "found");
    const isSearched = (regexp ?? containing) !== undefined;
    const isPlaced = state !== "absent";
    const only = choose(firstmatch, false, ["first", isSearched ? "last" : undefined]);
    return step({
      line: {
        path,
        state,
        match: regexp === "" ? "^" : regexp,
        containing,
        line,
        only: isPlaced || regexp !== undefined ? only : undefined,
        ...(isPlaced && { backrefs: onlyIfOn(backrefs), force: onlyIfOn(backrefs) && true }),
        ...(isPlaced && placing),
        ...(isPlaced && { create: onlyIfOn(create) }),
        ...(isPlaced && makingOf(task, create, { path, attributes })),
        ...attributes,
        ...writingOf(task),
      },
    });
  },
};
