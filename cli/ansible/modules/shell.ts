// shell and raw, which differ only in how Ansible reaches the host.
import { textOf } from "../../../apis/values/value.ts";
import { Gap } from "../report.ts";
import { isTemplate, translateCommand } from "../templates/index.ts";
import { FREE_FORM, type Converter } from "./converter.ts";
import { inputOf, reads, stepOf, whereAndWhether } from "./running.ts";

const POSIX_SHELL = /(?:^|\/)(?:ba|da|a|k)?sh$/;

export const shell: Converter = {
  names: ["shell", "raw"],
  aliases: { cmd: FREE_FORM },
  isFreeForm: true,
  convert(task) {
    const { args, site, module } = task;
    const script = args.raw(FREE_FORM);
    if (!script) throw new Gap(`${module} is given no command`);
    const executable = args.take("executable");
    const isPosix = !isTemplate(executable) && POSIX_SHELL.test(textOf(executable) ?? "sh");
    const run = translateCommand(script, isPosix ? "shell" : "program", site);
    const own = { run, executable: executable === "/bin/sh" ? undefined : executable };
    if (module === "shell") {
      return stepOf("shell", { ...own, stdin: inputOf(task), ...whereAndWhether(task, run) }, task);
    }
    if (reads(task, "stdout")) task.differs("its output no longer ends in a newline");
    const { cwd, readOnly } = whereAndWhether(task, run);
    // Ansible takes no notice of the guards of raw.
    args.pass("stdin");
    return stepOf("shell", { ...own, cwd: args.has("chdir") ? undefined : cwd, readOnly }, task);
  },
};
