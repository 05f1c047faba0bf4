import { seconds } from "./choices.ts";
import { step, type Converter } from "./converter.ts";

export const reboot: Converter = {
  names: ["reboot"],
  convert(task) {
    const { args } = task;
    args.pass("connect_timeout", "search_paths", "boot_time_command");
    args.drop("msg", "tend writes to no terminal");
    args.drop("pre_reboot_delay", "tend reboots at once");
    for (const name of ["post_reboot_delay", "test_command"]) {
      args.drop(name, "the run goes on when systemd has finished booting");
    }
    task.differs("only tend's daemon reboots its node, so this fails under --local");
    const timeout = seconds(args.take("reboot_timeout"));
    return step({ reboot: { timeout }, derive: task.derive({ rebooted: "{{ result.changed }}" }) });
  },
};
