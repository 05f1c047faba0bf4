import { FREE_FORM, step, type Converter } from "./converter.ts";

/** These are about Ansible's connections and caches. */
const NEEDLESS = ["noop", "reset_connection", "refresh_inventory", "clear_facts"];

export const meta: Converter = {
  names: ["meta"],
  isFreeForm: true,
  convert(task) {
    const action = task.args.literal(FREE_FORM)?.trim() ?? "";
    if (action === "flush_handlers") return step({ flushHandlers: true });
    if (action === "end_play" || action === "end_batch") {
      task.differs(`each node decides for itself whether to stop at ${action}`);
    }
    if (["end_host", "end_play", "end_batch"].includes(action)) return step({ stop: true });
    if (NEEDLESS.includes(action)) return step({ log: `tend needs no ${action}` });
    throw task.args.gap(action, "has no counterpart");
  },
};
