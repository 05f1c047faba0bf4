import { type ServerResponse, STATUS_CODES } from "node:http";

/** A request that is turned down, in words that its sender may read. */
export class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** Answers with a line of text. If an answer has begun, breaks it off so that it cannot pass for whole. */
export function reply(outgoing: ServerResponse, status: number, text: string): void {
  if (outgoing.headersSent) {
    outgoing.socket?.destroySoon();
    return;
  }
  const body = `${text}\n`;
  outgoing.writeHead(status, STATUS_CODES[status], {
    "content-type": "text/plain; charset=utf-8",
    "content-length": Buffer.byteLength(body),
  });
  outgoing.end(body);
}
