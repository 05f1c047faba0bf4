import { textOf, type Value } from "../../../apis/values/value.ts";
import { expressionOf, isTemplate, translateMode } from "../templates/index.ts";
import { listed, stateOf, strictFlag } from "./choices.ts";
import { step, type Converter } from "./converter.ts";

const FLAGS = [
  "allow_downgrade_to_insecure",
  "allow_insecure",
  "allow_weak",
  "by_hash",
  "check_date",
  "check_valid_until",
  "enabled",
  "pdiffs",
  "trusted",
];
const LISTS = ["architectures", "components", "languages", "suites", "targets", "types", "uris"];
const TEXTS = ["date_max_future", "inrelease_path", "name", "signed_by"];
const SPELLINGS = new Map([
  ["name", "X-Repolib-Name"],
  ["uris", "URIs"],
]);

export const deb822Repository: Converter = {
  names: ["deb822_repository"],
  convert({ args, site }) {
    args.pass("install_python_debian");
    const valueOf = (name: string): Value | undefined => {
      if (FLAGS.includes(name)) return strictFlag(args, name);
      return LISTS.includes(name)
        ? (listed(args.take(name)) ?? (name === "types" ? "deb" : undefined))
        : args.take(name);
    };
    const fields = [...FLAGS, ...LISTS, ...TEXTS]
      .sort()
      .map((name) => [fieldName(name), valueOf(name)] as const);
    const [state, mode] = [stateOf(args), args.raw("mode")];
    return step({
      aptSource: {
        file: fileName(args.require("name")),
        state,
        fields: state === "absent" ? undefined : Object.fromEntries(fields),
        mode: mode ? translateMode(mode, site) : "0644",
      },
    });
  },
};

function fieldName(argument: string): string {
  return (
    SPELLINGS.get(argument) ??
    argument.replaceAll("_", "-").replace(/\b\w/g, (it) => it.toUpperCase())
  );
}

function fileName(name: Value): string {
  if (isTemplate(name)) {
    return `{{ ${expressionOf(name)} | lower | regex_replace('[_ ]+', '-') | regex_replace('[^a-z0-9-]', '') }}`;
  }
  return (textOf(name) ?? "")
    .toLowerCase()
    .replace(/[_\s]+/g, "-")
    .replace(/[^a-z0-9-]/g, "");
}
