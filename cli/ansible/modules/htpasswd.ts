import { textOf } from "../../../apis/values/value.ts";
import { expressionOf } from "../templates/index.ts";
import { step, type Converter } from "./converter.ts";
import { attributesOf, mayLackParents } from "./paths/common.ts";

/** Web servers take these as well as Apache's own variant of MD5, which is Ansible's default. */
const SCHEMES: Record<string, string | undefined> = {
  sha256_crypt: "sha256",
  sha512_crypt: "sha512",
  md5_crypt: "md5",
  apr_md5_crypt: "sha512",
};

export const htpasswd: Converter = {
  names: ["htpasswd"],
  aliases: { dest: "path", destfile: "path", username: "name", hash_scheme: "crypt_scheme" },
  convert(task) {
    const { args } = task;
    const [path, name, attributes] = [
      args.require("path"),
      args.require("name"),
      attributesOf(task),
    ];
    const scheme = SCHEMES[args.literal("crypt_scheme") ?? "apr_md5_crypt"];
    if (scheme === undefined) throw args.gap("crypt_scheme", "has no counterpart");
    const create = args.flag("create") ?? true;
    const match = `^{{ ${expressionOf(name)} | regex_escape }}:`;
    args.pass("password");
    return args.cases("state", { values: ["present", "absent"], fallback: "present" }, (state) => {
      if (state === "absent") return step({ line: { path, state, match, ...attributes } });
      task.differs(
        `the password is hashed anew, with ${scheme} and a salt made of the path and the name`,
      );
      const salt = `((${expressionOf(path)} ~ ${expressionOf(name)}) | hash('sha256'))[:8]`;
      // A web server works the hash out for every request.
      const rounds = scheme === "md5" ? "" : ", rounds=5000";
      const hash = `${expressionOf(args.require("password"))} | password_hash('${scheme}', ${salt}${rounds})`;
      const making = { create, parents: mayLackParents(path) || undefined, newMode: "0644" };
      const line = `${textOf(name) ?? ""}:{{ ${hash} }}`;
      return step({ line: { path, match, line, ...making, ...attributes } });
    });
  },
};
