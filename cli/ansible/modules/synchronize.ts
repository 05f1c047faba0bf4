// synchronize and fetch, which move files between a host and Ansible's controller.
import { posix } from "node:path";
import { textOf } from "../../../apis/values/value.ts";
import { Gap } from "../report.ts";
import { step, type Converter } from "./converter.ts";
import { onlyIfOn } from "./paths/values.ts";

const OF_TRANSPORT =
  `archive recursive checksum compress delay_updates dest_port partial perms times
  private_key rsync_path rsync_timeout set_remote_user use_ssh_args verify_host owner group links
  copy_links ssh_connection_multiplexing`.split(/\s+/);

export const synchronize: Converter = {
  names: ["synchronize"],
  convert(task) {
    const { args } = task;
    if (args.literal("mode") === "pull")
      throw args.gap("mode", "is pull, and there is no controller");
    if (task.written.has("delegate_to")) {
      throw new Gap('a copy between two hosts has no counterpart: run rsync in a "command"');
    }
    args.pass(...OF_TRANSPORT);
    task.differs("times, owners and links are not kept, and of modes only what is executable");
    const { path: source, found } = task.ship("src", "files");
    const isContents = textOf(args.raw("src")?.value)?.endsWith("/") === true;
    const [dest, purge] = [args.require("dest"), onlyIfOn(args.flag("delete"))];
    if (!isContents && !found)
      throw args.gap("src", 'is converted as a template only with a final "/"');
    if (found?.isFolder === false) return step({ file: { path: dest, source } });

    const name = isContents ? "" : `/${posix.basename(found?.path ?? "")}`;
    const path = (textOf(dest) ?? "").replace(/\/+$/, "") + name;
    return step({ directory: { path, source, purge } });
  },
};

export const fetch: Converter = {
  names: ["fetch"],
  convert() {
    throw new Gap('there is no controller to fetch a file to: "read" it, and pass its content on');
  },
};
