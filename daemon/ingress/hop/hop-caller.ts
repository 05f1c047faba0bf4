import type { Duplex } from "node:stream";
import type { Fields } from "../fields.ts";
import { StreamCaller } from "../http2/stream-caller.ts";
import type { Answer, Caller } from "../messages.ts";
import type { Refusal } from "../refusals.ts";
import { pack, TAKEN } from "./wire.ts";

/** An ingress node that waits for an instance's answer. */
export class HopCaller extends StreamCaller implements Caller {
  noteTaken(): void {
    const { stream } = this;
    if (!this.isOpen || stream.endAfterHeaders || stream.headersSent) return;
    stream.additionalHeaders({ ":status": TAKEN });
  }

  begin(answer: Answer): void {
    this.respond(pack("tend-answer", answer), false);
  }

  end(trailers: Fields): void {
    this.conclude(pack("tend-trailers", trailers));
  }

  switchProtocols(fields: Fields): Duplex {
    const answer = { status: 101, fields, isWhole: false };
    if (this.isOpen) this.stream.respond(pack("tend-answer", answer));
    return this.stream;
  }

  refuse(refusal: Refusal | "stale"): void {
    const isKnown = refusal === "unreached" || refusal === "unfit" || refusal === "stale";
    this.respond(pack("tend-failure", isKnown ? refusal : "lost"), true);
    this.conclude({});
  }
}
