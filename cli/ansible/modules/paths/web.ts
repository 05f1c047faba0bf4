// The arguments that get_url and uri share.
import type { Value } from "../../../../apis/values/value.ts";
import { expressionOf, isTemplate } from "../../templates/index.ts";
import type { Task } from "../converter.ts";
import { choose, seconds } from "./values.ts";

/** `more` are headers that the converter adds, and that the task's own beat. */
export function requestOf(
  { args }: Task,
  more = new Map<string, Value>(),
): Record<string, Value | undefined> {
  // tend always sends the password with the first request, as with force_basic_auth.
  args.pass("force_basic_auth", "decompress", "unredirected_headers", "use_netrc");
  args.drop("ciphers", "Node's are used");
  if (args.flag("use_proxy") === false)
    args.drop("use_proxy", 'a proxy in the step\'s "env" is used');
  if (args.literalFlag("use_gssapi")) throw args.gap("use_gssapi", "has no counterpart");

  const agent = args.take("http_agent");
  const added = agent === undefined ? more : new Map([...more, ["User-Agent", agent]]);
  return {
    url: args.require("url"),
    headers: headersOf(args.take("headers"), added),
    username: args.take("url_username"),
    password: args.take("url_password"),
    caFile: args.take("ca_path"),
    clientCert: args.take("client_cert"),
    clientKey: args.take("client_key"),
    validateCerts: validationOf(args.flag("validate_certs")),
    timeout: seconds(args.take("timeout")),
  };
}

export function validationOf(flag: boolean | string | undefined): Value | undefined {
  return typeof flag === "string" ? flag : choose(flag, true, [undefined, false]);
}

function headersOf(own: Value | undefined, added: Map<string, Value>): Value | undefined {
  if (added.size === 0) return own;
  if (!isTemplate(own)) return new Map([...added, ...(own instanceof Map ? own : [])]);
  return `{{ ${expressionOf(added)} | combine(${expressionOf(own)}) }}`;
}
