import type { Call, Parcel, Receiver } from "../messages.ts";

/** A request for an instance that has yet to be woken. */
export class WaitingCall implements Call {
  readonly parcel: Parcel;
  readonly receiver: Receiver;
  private readonly queue: Set<WaitingCall>;
  private call: Call | undefined;

  constructor(parcel: Parcel, receiver: Receiver, queue: Set<WaitingCall>) {
    this.parcel = parcel;
    this.receiver = receiver;
    this.queue = queue.add(this);
  }

  proceedAs(call: Call): void {
    this.queue.delete(this);
    this.call = call;
  }

  strand(): void {
    this.queue.delete(this);
    this.receiver.onFailure("unreached");
  }

  resume(): void {
    this.call?.resume();
  }

  close(): void {
    this.queue.delete(this);
    this.call?.close();
  }
}
