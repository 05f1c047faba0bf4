import { isUtf8 } from "node:buffer";
import { readFileSync } from "node:fs";
import { Sourced } from "../../../apis/values/source.ts";
import { textOf } from "../../../apis/values/value.ts";
import { Gap } from "../report.ts";
import { expressionOf, translateCommand } from "../templates/index.ts";
import { FREE_FORM, step, type Converter } from "./converter.ts";
import { reads, whereAndWhether } from "./running.ts";

/** The script's path, perhaps in quotes, and then its arguments. */
const LINE = /^\s*(?:"([^"]*)"|'([^']*)'|((?:\{\{.*?\}\}|\S)+))\s*(.*?)\s*$/s;

export const script: Converter = {
  names: ["script"],
  aliases: { cmd: FREE_FORM },
  isFreeForm: true,
  convert(task) {
    const { args, site } = task;
    args.pass("decrypt");
    const line = args.raw(FREE_FORM);
    const [, inDouble, inSingle, bare, rest] = LINE.exec(textOf(line?.value) ?? "") ?? [];
    const name = inDouble ?? inSingle ?? bare;
    if (name === undefined) throw new Gap("script names no file");
    const { path, found, content, encoding } = task.ship(new Sourced(name, line?.source), "files");
    if (encoding ?? (found && (found.isFolder || !isUtf8(readFileSync(found.path))))) {
      throw new Gap(`the script ${name} is not text in UTF-8`);
    }

    if (reads(task, "stdout")) task.differs("its output no longer ends in a newline");
    const executable = args.raw("executable");
    const parameters = step({
      content: content ?? `{{ lookup('file', ${expressionOf(path)}) }}`,
      args: rest ? translateCommand(new Sourced(rest, line?.source), "shell", site) : undefined,
      executable: executable && translateCommand(executable, "shell", site),
      ...whereAndWhether(task, rest),
    });
    if (task.written.has("register") && (parameters.has("creates") || parameters.has("removes"))) {
      task.differs("where it need not run, its result is unchanged, and no longer skipped");
    }
    return step({ script: parameters });
  },
};
