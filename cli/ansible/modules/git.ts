import { textOf } from "../../../apis/values/value.ts";
import { step, type Converter } from "./converter.ts";
import { choose, lacksFields, mapped, onlyIfOn } from "./paths/values.ts";

export const git: Converter = {
  names: ["git"],
  aliases: { name: "repo" },
  convert(task) {
    const { args } = task;
    for (const name of ["bare", "verify_commit", "track_submodules"]) {
      if (args.literalFlag(name)) throw args.gap(name, "has no counterpart");
    }
    if (args.literalFlag("clone") === false) throw args.gap("clone", "cannot be false");
    if ((args.literal("remote") ?? "origin") !== "origin")
      throw args.gap("remote", "can only be origin");
    args.pass("single_branch", "refspec", "reference");
    args.drop("ssh_opts", "put them in that user's ssh configuration");
    args.drop("executable", "the git on the path is used");
    args.drop("umask", "tend's own is used");
    lacksFields(task, "remote_url_changed");

    const ref = args.take("version");
    const text = textOf(ref) ?? "";
    if (/^(?=.*[a-f])[\da-f]{7,39}$/.test(text))
      throw args.gap("version", "needs the commit's whole hash");
    const mayBeBranch = !/^v?\d+\.\d+\.\d+$|^[\da-f]{40}$/.test(text);
    const accepts = args.flag("accept_hostkey") ?? args.flag("accept_newhostkey");
    if (args.flag("accept_hostkey")) task.differs("an SSH server whose key has changed is refused");
    return step({
      git: {
        path: args.require("dest"),
        url: args.require("repo"),
        ref: ref === "HEAD" ? undefined : ref,
        onBranch: mayBeBranch || undefined,
        depth: mapped(
          args.take("depth"),
          (it) => (/^[1-9]\d*$/.test(it) ? BigInt(it) : undefined),
          (it) => `${it} | int or omit`,
        ),
        submodules: onlyIfOn(args.flag("recursive") ?? true),
        force: onlyIfOn(args.flag("force")),
        onlyIfMissing: choose(args.flag("update"), true, [undefined, true]),
        keyFile: args.take("key_file"),
        acceptHostKey: onlyIfOn(accepts),
      },
    });
  },
};
