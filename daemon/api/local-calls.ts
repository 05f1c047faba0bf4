// Makes RPCs inside this process, for a caller who has come by another way than gRPC. They pass the
// same gate, so roles, quotas, the audit log and revocation hold for them as for any call.
import { create } from "@bufbuild/protobuf";
import type { DescMessage, DescMethod, MessageInitShape, MessageShape } from "@bufbuild/protobuf";
import type { DescMethodServerStreaming, DescMethodUnary } from "@bufbuild/protobuf";
import { asProblem, type Problem } from "../../apis/problem.ts";
import { pathOf } from "../../apis/rpc/method.ts";
import type { Proof } from "../access/caller.ts";
import type { Pass } from "../access/gate.ts";
import type { ApiOptions } from "./server.ts";

/** The API, as one caller may use it. */
export interface Session {
  call<I extends DescMessage, O extends DescMessage>(
    method: DescMethodUnary<I, O>,
    request: MessageInitShape<I>,
  ): Promise<MessageShape<O>>;
  stream<I extends DescMessage, O extends DescMessage>(
    method: DescMethodServerStreaming<I, O>,
    request: MessageInitShape<I>,
  ): AsyncGenerator<MessageShape<O>>;
}

type Site = Pick<ApiOptions, "routes" | "gate" | "log" | "onCall">;
type Method<I, O> = DescMethod & { input: I; output: O };

export class LocalCalls {
  private readonly site: Site;

  constructor(site: Site) {
    this.site = site;
  }

  /** Its calls are cancelled when the signal fires. */
  session(proof: Proof, signal: AbortSignal): Session {
    return {
      stream: (method, request) => this.responses(method, request, proof, signal),
      call: async (method, request) => {
        let only = create(method.output);
        for await (const response of this.responses(method, request, proof, signal)) {
          only = response;
        }
        return only;
      },
    };
  }

  private async *responses<I extends DescMessage, O extends DescMessage>(
    method: Method<I, O>,
    given: MessageInitShape<I>,
    proof: Proof,
    cancelled: AbortSignal,
  ): AsyncGenerator<MessageShape<O>> {
    const { routes, gate, log, onCall } = this.site;
    const path = pathOf(method);
    const isUnary = method.methodKind === "unary";
    const startedAt = performance.now();
    const ended = new AbortController();
    const end = (): void => ended.abort("ended");
    let pass: Pass | undefined;
    let response: object | undefined;
    let problem: Problem | undefined;
    try {
      const route = routes.find((it) => it.method === method);
      if (!route) throw new Error(`nothing serves ${path}`);
      pass = await gate.enter(path, proof);
      const { caller, confirm, revoked } = pass;
      const request = create<I>(method.input, given);
      await pass.authorize(request);
      for (const signal of [cancelled, revoked]) {
        if (signal.aborted) end();
        signal.addEventListener("abort", end, { signal: ended.signal });
      }

      const outcome = route.handle(request as never, { caller, confirm, signal: ended.signal });
      for await (response of outcome instanceof Promise ? [outcome] : outcome) {
        revoked.throwIfAborted();
        yield create<O>(method.output, response as MessageInitShape<O>);
      }
      revoked.throwIfAborted();
    } catch (error) {
      problem = asProblem(pass?.revoked.aborted ? pass.revoked.reason : error);
      const isBug = problem.code === "Internal" && !ended.signal.aborted;
      if (isBug) log.error({ path, err: error }, "a call failed");
      throw problem;
    } finally {
      end();
      pass?.conclude(problem ?? (isUnary ? response : undefined));
      pass?.leave();
      onCall(path, problem, isUnary ? performance.now() - startedAt : undefined);
    }
  }
}
