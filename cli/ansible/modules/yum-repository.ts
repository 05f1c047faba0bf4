import { textOf } from "../../../apis/values/value.ts";
import { translateMode } from "../templates/index.ts";
import { listed, stateOf, strictFlag } from "./choices.ts";
import { step, type Converter } from "./converter.ts";

const FLAGS = [
  "async",
  "countme",
  "enabled",
  "enablegroups",
  "gpgcheck",
  "keepalive",
  "module_hotfixes",
  "protect",
  "repo_gpgcheck",
  "s3_enabled",
  "skip_if_unavailable",
  "ssl_check_cert_permissions",
  "sslverify",
];
const LISTS = ["baseurl", "exclude", "gpgkey", "includepkgs"];
/** Any other argument is a field of the same name. */
const NO_FIELDS = [
  "name",
  "description",
  "state",
  "file",
  "reposdir",
  "mode",
  "owner",
  "group",
  "attributes",
  "unsafe_writes",
  "selevel",
  "serole",
  "setype",
  "seuser",
];

export const yumRepository: Converter = {
  names: ["yum_repository"],
  aliases: {
    ca_cert: "sslcacert",
    client_cert: "sslclientcert",
    client_key: "sslclientkey",
    validate_certs: "sslverify",
    excludepkgs: "exclude",
  },

  convert({ args, site }) {
    for (const name of ["owner", "group"]) {
      if ((args.literal(name) ?? "root") !== "root")
        throw args.gap(name, "is converted only as root");
    }
    const fields = [...args.names.filter((it) => !NO_FIELDS.includes(it)), "name"]
      .sort()
      .map((name) => {
        if (FLAGS.includes(name)) return [name, strictFlag(args, name)] as const;
        const value = args.take(name === "name" ? "description" : name);
        return [name, LISTS.includes(name) ? listed(value) : value] as const;
      });
    const [name, state, mode] = [args.require("name"), stateOf(args), args.raw("mode")];
    const [file, folder] = [args.take("file"), textOf(args.take("reposdir"))];
    return step({
      dnfSource: {
        name,
        state,
        file: folder === undefined ? file : `${folder}/${textOf(file ?? name)}`,
        fields: state === "absent" ? undefined : Object.fromEntries(fields),
        mode: mode && translateMode(mode, site),
      },
    });
  },
};
