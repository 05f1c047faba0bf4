import { textOf, type Value } from "../../../apis/values/value.ts";
import { expressionOf, isTemplate } from "../templates/index.ts";
import { step, type Converter, type Step, type Task } from "./converter.ts";
import { attributesOf, guarded, newModeOf } from "./paths/common.ts";
import { lacksFields, listed } from "./paths/values.ts";
import { requestOf } from "./paths/web.ts";

/** Ansible's result has each header as a field. */
const HEADERS = `content_type content_length content_disposition location etag last_modified
  set_cookie link retry_after www_authenticate`.split(/\s+/);
const CONTENT_TYPES: Record<string, string | undefined> = {
  json: "application/json",
  "form-urlencoded": "application/x-www-form-urlencoded",
};

export const uri: Converter = {
  names: ["uri"],
  aliases: { user: "url_username", password: "url_password" },
  convert(task) {
    task.args.pass("return_content", "force");
    lacksFields(task, "cookies", "cookies_string", "elapsed", "redirected");
    return guarded(task, task.args.has("dest") ? downloadOf(task) : httpOf(task));
  },
};

function downloadOf(task: Task): Step {
  const { args } = task;
  if ((args.literal("method") ?? "GET").toUpperCase() !== "GET") {
    throw args.gap("dest", "is converted only with GET");
  }
  args.pass("follow_redirects");
  if (textOf(args.take("status_code")) !== "200") args.drop("status_code", "only 200 is a success");
  lacksFields(task, "content", "json");
  const [path, attributes] = [args.require("dest"), attributesOf(task)];
  return step({
    download: {
      path,
      orDirectory: true,
      refresh: "ifNewer",
      ...requestOf(task),
      ...attributes,
      newMode: newModeOf(task, attributes),
    },
    derive: task.derive({ status: 200n, path: "{{ result.path | default(omit) }}" }),
  });
}

function httpOf(task: Task): Step {
  const { args } = task;
  const method = args.take("method") ?? "GET";
  const isQuery = /^(?:GET|HEAD)$/i.test(textOf(method) ?? "");
  const redirects = args.literal("follow_redirects") ?? "safe";
  const isSafe = redirects === "safe";
  const follows = isSafe ? isQuery : !/^(?:none|no|false)$/.test(redirects);
  const followsIfSafe = `{{ ${expressionOf(method)} | upper in ['GET', 'HEAD'] }}`;

  const format = args.literal("body_format") ?? "raw";
  const [body, type] = [bodyOf(task, format), CONTENT_TYPES[format]];
  const headers = new Map<string, Value>(type && !("json" in body) ? [["Content-Type", type]] : []);
  const fields = HEADERS.map((name): [string, string] => [
    name,
    `{{ result.headers['${name.replaceAll("_", "-")}'] | default(omit) }}`,
  ]);
  const { url, ...request } = requestOf(task, headers);
  return step({
    http: {
      url,
      method: method === "GET" ? undefined : method,
      ...body,
      ...request,
      status: listed(args.take("status_code")) ?? 200,
      followRedirects: isSafe && isTemplate(method) ? followsIfSafe : follows ? undefined : false,
    },
    changedWhen: isQuery ? undefined : false,
    derive: task.derive({ content: "{{ result.body }}", ...Object.fromEntries(fields) }),
  });
}

function bodyOf({ args }: Task, format: string): { body?: Value; json?: Value } {
  const body = args.take("body");
  if (format !== "raw" && !Object.hasOwn(CONTENT_TYPES, format))
    throw args.gap("body_format", "has no counterpart");
  if (body === undefined) return {};
  const isText = typeof body === "string";
  if (format === "raw" || (isText && !/^\{\{(?:(?!\}\}).)*\}\}$/s.test(body))) return { body };
  if (format === "json" && !isText) return { json: body };

  const own = expressionOf(body);
  const encoded = `${own} | ${format === "json" ? "to_json" : "urlencode"}`;
  return { body: `{{ ${isText ? `${own} if ${own} is string else ` : ""}${encoded} }}` };
}
