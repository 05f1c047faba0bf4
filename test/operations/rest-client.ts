import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, onTestFinished } from "vitest";
import { httpUrl } from "../../apis/kinds/node.ts";
import type { TestCluster } from "../support/cluster.ts";

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- whatever the API has said
export type Json = any;

export interface Asking {
  token?: string | null;
  method?: string;
  node?: string;
  headers?: Record<string, string>;
}

/** Holds every answer that it gets to the OpenAPI document which the API itself serves. */
export class RestClient {
  token = "";
  document: Json;
  /** The operations that have answered with success. */
  readonly exercised = new Set<string>();
  private readonly cluster: TestCluster;
  private readonly ajv = new Ajv2020({ strict: false, inlineRefs: false });

  constructor(cluster: TestCluster) {
    this.cluster = cluster;
  }

  async open() {
    this.token = (await this.cluster.api.users.createToken()).token;
    this.document = await (await this.fetch("/openapi.json", { token: null })).json();
    this.ajv.addSchema(JSON.parse(JSON.stringify(this.document, closed)), "api");
  }

  url(path: string, node = "n1") {
    return `${httpUrl(this.cluster.home(node).settings)}/api/v1${path}`;
  }

  fetch(path: string, asking: Asking = {}, signal = AbortSignal.timeout(60_000)) {
    const { token = this.token, method, node } = asking;
    const headers = { ...(token && { authorization: `Bearer ${token}` }), ...asking.headers };
    return fetch(this.url(path, node), { method, headers, signal });
  }

  async ask(path: string, asking?: Asking) {
    const response = await this.fetch(path, asking);
    const { status, headers } = response;
    const text = await response.text();
    const body: Json = JSON.parse(text);
    if (response.ok) this.check(path, headers.get("content-type") ?? "", body);
    else {
      expect(headers.get("content-type")).toBe("application/problem+json");
      expect(body.status).toBe(status);
      this.validate("/components/schemas/Problem", body);
    }
    return { status, headers, text, body };
  }

  async get(path: string, asking?: Asking): Promise<Json> {
    const { status, text, body } = await this.ask(path, asking);
    expect(status, text).toBe(200);
    return body;
  }

  /** Its fields fill as the events come, until the stream or the current test ends. */
  async stream(path: string, asking?: Asking) {
    const stop = new AbortController();
    onTestFinished(() => stop.abort());
    const response = await this.fetch(path, asking, stop.signal);
    expect(response.headers.get("content-type")).toBe("text/event-stream");
    const stream = { events: [] as Json[], lastId: "", problem: undefined as Json };
    const read = async () => {
      let rest = "";
      for await (const text of response.body!.pipeThrough(new TextDecoderStream())) {
        const blocks = (rest + text).split("\n\n");
        rest = blocks.pop() ?? "";
        for (const block of blocks) {
          const field = (name: string) => new RegExp(`^${name}: (.*)$`, "m").exec(block)?.[1];
          const data = field("data") && JSON.parse(field("data")!);
          stream.lastId = field("id") ?? stream.lastId;
          if (field("event") === "problem") stream.problem = data;
          else if (data) {
            this.check(path, "text/event-stream", data);
            stream.events.push(data);
          }
        }
      }
    };
    const ended = read().catch((error: Error) => {
      if (!stop.signal.aborted) throw error;
    });
    return Object.assign(stream, { ended, close: () => stop.abort() });
  }

  private check(given: string, type: string, body: unknown) {
    const [path = ""] = given.split("?");
    const template = Object.keys(this.document.paths).find((it) =>
      new RegExp(`^${it.replace(/\{\w+\}/g, "[^/]+")}$`).test(path),
    )!;
    this.exercised.add(template);
    const parts = ["paths", template, "get", "responses", "200", "content", type, "schema"];
    this.validate(
      parts.map((it) => `/${encodeURIComponent(it.replaceAll("/", "~1"))}`).join(""),
      body,
    );
  }

  private validate(pointer: string, body: unknown) {
    const validate = this.ajv.getSchema(`api#${pointer}`)!;
    expect(validate(body) ? [] : validate.errors, pointer).toEqual([]);
  }
}

/** The document allows for later fields. Today's answers must have none that it does not name. */
function closed(_: string, value: Json) {
  const isOpen = [value?.type].flat().includes("object") && value.properties;
  return isOpen ? { additionalProperties: false, ...value } : value;
}
