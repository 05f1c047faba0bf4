// gRPC sends each message after a byte that says whether it is compressed, and four of its length.
import { LIMITS } from "../apis/limits.ts";
import { formatSize } from "../apis/schema/units.ts";
import { CallError, STATUS } from "./errors.ts";

const PREFIX_BYTES = 5;

export function framed(message: Uint8Array): Buffer {
  checkLength(message.length);
  const frame = Buffer.allocUnsafe(PREFIX_BYTES + message.length);
  frame.writeUInt8(0);
  frame.writeUInt32BE(message.length, 1);
  frame.set(message, PREFIX_BYTES);
  return frame;
}

/** Finds the messages in a stream, however that is cut up. */
export class FrameReader {
  private chunks: Buffer[] = [];
  private heldBytes = 0;
  /** Of the message whose prefix has been read. */
  private length: number | undefined;

  get isBetweenMessages(): boolean {
    return this.heldBytes === 0 && this.length === undefined;
  }

  read(chunk: Buffer): Buffer[] {
    this.chunks.push(chunk);
    this.heldBytes += chunk.length;
    const messages: Buffer[] = [];
    while (this.heldBytes >= (this.length ?? PREFIX_BYTES)) {
      if (this.length === undefined) {
        this.length = lengthIn(this.take(PREFIX_BYTES));
      } else {
        messages.push(this.take(this.length));
        this.length = undefined;
      }
    }
    return messages;
  }

  private take(count: number): Buffer {
    const [first] = this.chunks;
    const held = first?.length === this.heldBytes ? first : Buffer.concat(this.chunks);
    this.heldBytes -= count;
    this.chunks = this.heldBytes > 0 ? [held.subarray(count)] : [];
    return held.subarray(0, count);
  }
}

function lengthIn(prefix: Buffer): number {
  if (prefix.readUInt8() !== 0) throw new CallError("it sent a compressed message, unasked");
  const length = prefix.readUInt32BE(1);
  checkLength(length);
  return length;
}

function checkLength(length: number): void {
  if (length <= LIMITS.messageBytes) return;
  const reason = `a message has ${length} bytes, and the limit is ${formatSize(LIMITS.messageBytes)}`;
  throw new CallError(reason, STATUS.resourceExhausted);
}
