// wait_for and wait_for_connection.
import { textOf } from "../../../apis/values/value.ts";
import { step, type Converter } from "./converter.ts";
import { lacksFields, mapped, seconds } from "./paths/values.ts";

const GONE = ["stopped", "absent"];

export const waitFor: Converter = {
  names: ["wait_for"],
  convert(task) {
    const { args } = task;
    args.pass("sleep", "connect_timeout");
    args.drop("msg", "the failure says what was waited for");
    lacksFields(task, "match_groupdict");
    const state = mapped(
      args.take("state"),
      (text) => {
        if (text === "drained") throw args.gap("state", "has no counterpart as drained");
        return GONE.includes(text) ? "absent" : undefined;
      },
      (it) => `{'started': 'present', 'stopped': 'absent'}.get(${it}, ${it})`,
    );
    const [port, path, host] = [args.take("port"), args.take("path"), args.take("host")];
    const [timeout, match] = [seconds(args.take("timeout")), args.take("search_regex")];
    const delay = textOf(args.take("delay")) === "0" ? undefined : seconds(args.take("delay"));
    if (port === undefined && path === undefined) {
      const total = [delay, timeout ?? "5m"].map((it) => textOf(it) ?? "");
      return step({ waitFor: { delay: total.join("") } });
    }
    const subject = port === undefined ? { path } : { port, path, host };
    return step({
      waitFor: { ...subject, match: state === "absent" ? undefined : match, state, delay, timeout },
    });
  },
};

export const waitForConnection: Converter = {
  names: ["wait_for_connection"],
  convert(task) {
    const { args } = task;
    args.pass("sleep", "connect_timeout", "timeout");
    task.differs('a step runs on its node, so there is no connection to wait for: see "reboot"');
    return step({ waitFor: { delay: seconds(args.take("delay")) ?? "0s" } });
  },
};
