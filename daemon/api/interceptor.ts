// Has the gate look at each call before its request is read, and at the request as it arrives.
import { ServerInterceptingCall, type Metadata, type ServerInterceptor } from "@grpc/grpc-js";
import type { ServerInterceptingCallInterface } from "@grpc/grpc-js";
import { asProblem, type Problem } from "../../apis/problem.ts";
import { bearerIn } from "../access/bearer-tokens.ts";
import type { Gate, Pass } from "../access/gate.ts";
import { statusOf } from "./failure.ts";
import type { TlsListener } from "./tls-listener.ts";

/** grpc-js has one limit on size for a whole server. These parts of its call allow one for each. */
interface Internals {
  maxReceiveMessageSize: number;
  decoder: { write(data: Buffer): Buffer[] };
}

export interface Doorway {
  gate: Gate;
  listener: TlsListener;
  /** The path by which the policy knows a call. */
  canonical: (path: string) => string;
  /** Each call's pass is put here, for its handler to find. */
  passes: WeakMap<Metadata, Pass>;
  onRefusal: (path: string, problem: Problem) => void;
}

export function gateInterceptor(doorway: Doorway): ServerInterceptor {
  const { gate, listener, passes } = doorway;
  return (definition, call) => {
    const path = doorway.canonical(definition.path);
    let pass: Pass | undefined;
    let isOver = false;
    const refuse = (error: unknown): void => {
      doorway.onRefusal(path, asProblem(error));
      call.sendStatus(statusOf(asProblem(error)));
    };

    const admit = async (metadata: Metadata): Promise<boolean> => {
      const ends = call.getConnectionInfo();
      const token = bearerIn(metadata.get("authorization")[0]?.toString());
      pass = await gate.enter(path, { ...listener.proofOf(ends), token });
      if (isOver) {
        pass.leave();
        return false;
      }
      if (pass.caller.kind === "user") listener.vouchFor(ends, `user ${pass.caller.name}`);
      passes.set(metadata, pass);
      meter(call, pass, refuse);
      return true;
    };

    return new ServerInterceptingCall(call, {
      start: (next) =>
        next({
          onReceiveMetadata: (metadata, proceed) => {
            admit(metadata).then((isAdmitted) => isAdmitted && proceed(metadata), refuse);
          },
          // Despite its name, it is told of every end.
          onCancel: () => {
            isOver = true;
            pass?.leave();
          },
        }),
    });
  };
}

function meter(
  call: ServerInterceptingCallInterface,
  pass: Pass,
  refuse: (error: unknown) => void,
): void {
  const internals = call as unknown as Internals;
  const { decoder } = internals;
  internals.maxReceiveMessageSize = pass.mostBytes;
  internals.decoder = {
    write: (data) => {
      try {
        pass.receive(data.length);
      } catch (error) {
        refuse(error);
        return [];
      }
      return decoder.write(data);
    },
  };
}
