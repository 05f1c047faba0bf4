// Has the gate look at each call before its request is read, and at the request as it arrives.
import { ServerInterceptingCall, type Metadata, type ServerInterceptor } from "@grpc/grpc-js";
import type { ServerInterceptingCallInterface } from "@grpc/grpc-js";
import { asProblem, Problem } from "../../apis/problem.ts";
import { bearerIn } from "../access/bearer-tokens.ts";
import type { Gate, Pass } from "../access/gate.ts";
import { statusOf } from "./failure.ts";
import type { TlsListener } from "./tls-listener.ts";

const REQUEST_ARRIVAL_MS = 120_000;

/** grpc-js has one limit on size for a whole server. These parts of its call allow one for each. */
interface Internals {
  maxReceiveMessageSize: number;
  incomingEncoding: string;
  decoder: { write(data: Buffer): Buffer[] };
}

export interface Doorway {
  gate: Gate;
  listener: TlsListener;
  /** The path by which the policy knows a call. */
  canonical: (path: string) => string;
  /** Each call's pass is put here, until its handler takes it over. */
  passes: WeakMap<Metadata, Pass>;
  onRefusal: (path: string, problem: Problem) => void;
}

export function gateInterceptor(doorway: Doorway): ServerInterceptor {
  const { gate, listener, passes } = doorway;
  return (definition, call) => {
    const path = doorway.canonical(definition.path);
    let release = (): void => undefined;
    let isOver = false;
    let arrival: NodeJS.Timeout | undefined;
    const refuse = (error: unknown): void => {
      doorway.onRefusal(path, asProblem(error));
      call.sendStatus(statusOf(asProblem(error)));
    };

    const admit = async (metadata: Metadata): Promise<boolean> => {
      const ends = call.getConnectionInfo();
      const token = bearerIn(metadata.get("authorization")[0]?.toString());
      const pass = await gate.enter(path, { ...listener.proofOf(ends), token });
      passes.set(metadata, pass);
      release = () => passes.get(metadata)?.leave();
      if (isOver) {
        release();
        return false;
      }
      const { kind, name, id } = pass.caller;
      if (kind === "user") listener.vouchFor(ends, `${kind} ${name} ${id}`);
      meter(call, pass, definition.requestStream ? Infinity : 1, refuse);
      if (!definition.requestStream) {
        arrival = setTimeout(() => refuse(lateness()), REQUEST_ARRIVAL_MS);
      }
      return true;
    };

    return new ServerInterceptingCall(call, {
      start: (next) =>
        next({
          onReceiveMetadata: (metadata, proceed) => {
            admit(metadata).then((isAdmitted) => isAdmitted && proceed(metadata), refuse);
          },
          onReceiveHalfClose: (proceed) => {
            clearTimeout(arrival);
            proceed();
          },
          // Despite its name, it is told of every end.
          onCancel: () => {
            isOver = true;
            clearTimeout(arrival);
            release();
          },
        }),
    });
  };
}

function meter(
  call: ServerInterceptingCallInterface,
  pass: Pass,
  mostMessages: number,
  refuse: (error: unknown) => void,
): void {
  const internals = call as unknown as Internals;
  const { decoder } = internals;
  // What it unpacks to would escape the count of bytes.
  if (internals.incomingEncoding !== "identity") {
    throw malformed("a request may not be compressed", "Switch compression off in the client.");
  }
  internals.maxReceiveMessageSize = pass.mostBytes;
  let count = 0;
  internals.decoder = {
    write: (data) => {
      try {
        pass.receive(data.length);
        const messages = decoder.write(data);
        count += messages.length;
        if (count > mostMessages) throw malformed("this call takes one request", "Send just one.");
        return messages;
      } catch (error) {
        refuse(error);
        return [];
      }
    },
  };
}

function malformed(message: string, remedy: string): Problem {
  return new Problem({ code: "Usage", message, remedy });
}

function lateness(): Problem {
  const message = `the request did not arrive within ${REQUEST_ARRIVAL_MS / 1000}s`;
  return new Problem({ code: "Timeout", message, remedy: "Send less at once." });
}
