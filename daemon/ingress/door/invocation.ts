// A request that the daemon itself makes of a Service, with all of its body at hand.
import { Readable, type Duplex } from "node:stream";
import type { Fields } from "../fields.ts";
import type { Answer, Caller, CallerWatcher } from "../messages.ts";
import { MOST_INVOKED_BYTES, type Invocation, type Reply } from "../orders.ts";
import { REFUSALS, type Refusal } from "../refusals.ts";
import { depart, type Routing } from "../routing/journey.ts";
import { fieldsOfClient } from "./reception.ts";

export function invoke(invocation: Invocation, routing: Routing): Promise<Reply> {
  const { service, method, path } = invocation;
  const body = Buffer.from(invocation.body, "base64");
  const hasBody = body.length > 0;
  const given = fieldsOfClient(invocation.fields, (name) => name === "content-length");
  const fields = hasBody ? [...given, "content-length", `${body.length}`] : given;
  return new Promise((resolve) => {
    const caller = new Invoker(body, resolve);
    const route = routing.routes.of(service);
    if (!route) return caller.refuse("unreached");
    const authority = route.terms.entrances[0]?.host || "localhost";
    depart(route, { kind: "plain", method, path, authority, fields, hasBody }, caller, routing);
  });
}

class Invoker implements Caller {
  watcher: CallerWatcher | undefined;
  private readonly body: Buffer;
  private readonly settle: (reply: Reply) => void;
  private readonly chunks: Buffer[] = [];
  private bytes = 0;
  private answer: Pick<Answer, "status" | "fields"> = { status: 0, fields: [] };

  constructor(body: Buffer, settle: (reply: Reply) => void) {
    this.body = body;
    this.settle = settle;
  }

  openBody(): Readable {
    return Readable.from([this.body], { objectMode: false });
  }

  isBodyWhole(): boolean {
    return true;
  }

  begin(answer: Answer): void {
    this.answer = answer;
  }

  write(chunk: Buffer): boolean {
    this.chunks.push(chunk);
    if ((this.bytes += chunk.length) <= MOST_INVOKED_BYTES) return true;
    this.end([], true);
    queueMicrotask(() => this.watcher?.onGone());
    return false;
  }

  end(_trailers: Fields, isCut = false): void {
    const { status, fields } = this.answer;
    const body = Buffer.concat(this.chunks).toString("base64", 0, MOST_INVOKED_BYTES);
    this.settle({ status, fields, body, isCut });
  }

  switchProtocols(): Duplex {
    throw new Error("an invocation is no WebSocket");
  }

  refuse(refusal: Refusal): void {
    const { status, text } = REFUSALS[refusal];
    const body = Buffer.from(`${text}\n`).toString("base64");
    const isUnstarted = refusal === "unreached" || refusal === "busy";
    this.settle({ status, fields: [], body, isUnstarted });
  }

  abort(): void {
    this.end([], true);
  }
}
