import { hasCode, Problem, type ProblemData } from "../apis/problem.ts";
import { anyValue, duration, flag, oneOrMany, parsedText } from "../apis/schema/fields.ts";
import { wholeNumber, type Fields } from "../apis/schema/fields.ts";
import { mapFromPlain } from "../apis/values/plain.ts";
import { quoted, type Value } from "../apis/values/value.ts";
import { defineAction, noteUnmadeChanges, printable, readJson } from "../engine/module/index.ts";
import { refuseInDoubt, writeJson, type Finding, type Host } from "../engine/module/index.ts";
import { encodingOf, Gathered } from "./queries/content.ts";
import { ON_REDIRECTS, WEB_PARAMETERS, webRequestOf } from "./web/parameters.ts";
import { request, type WebRequest, type WebResponse } from "./web/request.ts";
import { shownUrl } from "./web/url.ts";

const DEFAULT_TIMEOUT_MS = 30_000;

const method = parsedText("an HTTP method", "Write it like GET or POST.", (word) =>
  /^[a-z-]+$/i.test(word) ? word.toUpperCase() : undefined,
);

const PARAMETERS = {
  ...WEB_PARAMETERS,
  method: method.default("GET").describe("The method."),
  body: printable().optional().describe("Text to send, exactly as given."),
  json: anyValue().optional().describe("A value to send as JSON."),
  status: oneOrMany(wholeNumber(100, 599))
    .optional()
    .describe("The statuses that count as success. The default is any from 200 to 299."),
  followRedirects: flag().default(true).describe("Whether redirects are followed."),
  timeout: duration().optional().describe("How long one request may take. The default is 30s."),
};

type Spec = Fields<typeof PARAMETERS>;

export const http = defineAction({
  name: "http",
  summary: "Makes an HTTP request from the host.",
  example: `
    - http: http://localhost:8080/health
      retry: { attempts: 10, every: 1s }
    - http: { url: "https://api.example.com/releases/latest", status: [200, 404] }
      register: release
    - http:
        url: https://lb.example.com/members
        method: POST
        headers: { Authorization: "Bearer {{ token }}" }
        json: { name: "{{ node.name }}" }
  `,
  notes: [
    "With `GET` or `HEAD` it is a query, which a plan sends too, unless a command or a package " +
      "is pending. With any other method it is an action: it is reported `changed`, and a plan " +
      "does not send it.",
    "An answer may hold 16 MiB.",
    ON_REDIRECTS,
  ],
  result: {
    status: "The status, or -1 if there was no answer.",
    body: "The body: text, or else base64. It is never rendered as a template.",
    encoding: "`utf-8` or `base64`.",
    json: "The body as a value, if it is JSON.",
    headers: "The answer's headers, by their names in lower case.",
    url: "Where the answer came from, after any redirects.",
  },
  subject: ["url"],
  showSubject: shownUrl,
  shorthand: "url",
  parameters: PARAMETERS,
  exclusive: [["body", "json"]],
  output: "body",
  isQuery: (spec) => spec.method === "GET" || spec.method === "HEAD",
  describe: (spec) => `send: ${spec.method} ${shownUrl(spec.url)}`,

  async perform(spec, host) {
    refuseInDoubt(host);
    noteUnmadeChanges(host);
    const own = performance.now() + (spec.timeout ?? DEFAULT_TIMEOUT_MS);
    const limits = { deadline: Math.min(own, host.deadline), signal: host.signal };
    try {
      return await request(requestOf(spec, host), limits, (response) => findingOf(response, spec));
    } catch (error) {
      // Only the step's own time limit is beyond the reach of `failedWhen`.
      const isSlow = hasCode(error, "Timeout") && own < host.deadline;
      if (!(error instanceof Problem) || !(isSlow || error.code === "StepFailed")) throw error;
      const problem = { ...error.toData(), code: "StepFailed" } as const;
      return { values: mapFromPlain({ status: -1, body: "" }), problem };
    }
  },
});

function requestOf(spec: Spec, host: Host): WebRequest {
  const { method, body, json, followRedirects } = spec;
  const asked = { ...webRequestOf(spec, host), method, body, followRedirects };
  if (json === undefined) return asked;
  const headers = { "content-type": "application/json", ...asked.headers };
  return { ...asked, headers, body: writeJson(json) };
}

async function findingOf(response: WebResponse, spec: Spec): Promise<Finding> {
  const { url, status, headers } = response;
  const gathered = new Gathered(`the answer from ${url}`);
  for await (const chunk of response.body) gathered.add(chunk);
  const { bytes } = gathered;
  const isLatin = /charset="?(iso-8859-1|latin-?1)\b/i.test(headers["content-type"] ?? "");
  const encoding = isLatin ? "utf-8" : encodingOf(bytes);
  const body = bytes.toString(isLatin ? "latin1" : encoding);
  const text = encoding === "base64" ? "" : body;

  const isSuccess = spec.status?.includes(status) ?? (status >= 200 && status < 300);
  return {
    values: mapFromPlain({ status, body, encoding, json: jsonIn(text), headers, url }),
    problem: isSuccess ? undefined : wrongStatus(response, text),
  };
}

function jsonIn(text: string): Value | undefined {
  try {
    return readJson(text.replace(/^\uFEFF/, ""));
  } catch (error) {
    // Nesting without end overflows the stack.
    if (error instanceof Problem || error instanceof RangeError) return undefined;
    throw error;
  }
}

function wrongStatus({ url, status }: WebResponse, text: string): ProblemData {
  const excerpt = text.trim() === "" ? "" : `: ${quoted(text.trim())}`;
  return {
    code: "StepFailed",
    message: `${url} answered with status ${status}${excerpt}`,
    remedy: 'Fix what it reports, or list that status under "status".',
  };
}
