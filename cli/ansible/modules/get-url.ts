import { posix } from "node:path";
import { textOf, type Value } from "../../../apis/values/value.ts";
import { expressionOf, isTemplate } from "../templates/index.ts";
import { step, type Converter, type Task } from "./converter.ts";
import { attributesOf, newModeOf } from "./paths/common.ts";
import { choose, lacksFields, mayBe, onlyIfOn } from "./paths/values.ts";
import { requestOf } from "./paths/web.ts";

export const getUrl: Converter = {
  names: ["get_url"],
  aliases: { username: "url_username", password: "url_password", thirsty: "force" },
  convert(task) {
    const { args } = task;
    args.pass("tmp_dest", "unsafe_writes");
    lacksFields(task, "status_code", "checksum_src", "checksum_dest", "md5sum", "backup_file");
    const { url = "", ...request } = requestOf(task);
    const [path, checksum, force] = [args.require("dest"), checksumOf(task), args.flag("force")];
    const attributes = attributesOf(task);
    const rest = {
      ...attributes,
      newMode: newModeOf(task, attributes),
      backup: onlyIfOn(args.flag("backup")),
    };
    const derive = task.derive({ dest: "{{ result.path | default(omit) }}", url });

    const address = textOf(url) ?? "";
    if (address.startsWith("ftp:")) throw args.gap("url", "is not one of HTTP or HTTPS");
    if (address.startsWith("file://")) {
      if (checksum !== undefined) task.differs("the checksum of a file on the node is not checked");
      const from = address.slice("file://".length);
      return step({ file: { path, from, ...rest, newMode: "0644" }, derive });
    }
    const dest = textOf(path) ?? "";
    if (dest.endsWith("/"))
      task.differs("the file is named by its URL, whatever the server calls it");
    const mayBeFolder = !/\.\w+$/.test(posix.basename(dest)) || /\.d$|\/$/.test(dest);
    const isSettled = checksum !== undefined && !isTemplate(checksum);
    const refresh = isSettled ? undefined : choose(force, false, ["always", "ifNewer"]);
    return step({
      download: {
        url,
        path,
        orDirectory: mayBeFolder || undefined,
        checksum,
        refresh,
        ...request,
        ...rest,
      },
      derive,
    });
  },
};

function checksumOf(task: Task): Value | undefined {
  const name = task.args.has("checksum") ? "checksum" : "sha256sum";
  const checksum = task.args.take(name);
  const mayBeEmpty = isTemplate(checksum) && checksum.startsWith("{") && mayBe(task, name, /^$/);
  if (mayBeEmpty) return `{{ ${expressionOf(checksum)} or omit }}`;
  return checksum === "" ? undefined : checksum;
}
