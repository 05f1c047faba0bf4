import { Functions } from "../apis/generated/tend/v1alpha/functions_pb.ts";
import { Objects } from "../apis/generated/tend/v1alpha/objects_pb.ts";
import type { Connection } from "./connection.ts";
import { plain } from "./messages.ts";
import type { Named } from "./services.ts";

export interface FunctionRequest {
  /** The default is GET, or POST with a body. */
  method?: string;
  /** With its query. The default is that of the Function's first route. */
  path?: string;
  headers?: Record<string, string>;
  /** Of at most 1 MiB, as is the answer's. */
  body?: Uint8Array;
}

export interface FunctionResponse {
  status: number;
  headers: Record<string, string>;
  body: Uint8Array;
  /** Whether the body was longer, or broke off. */
  isCut: boolean;
}

export class FunctionCalls {
  private readonly connection: Connection;

  constructor(connection: Connection) {
    this.connection = connection;
  }

  async invoke(fn: Named, request: FunctionRequest = {}): Promise<FunctionResponse> {
    await this.connection.call(Objects.method.get, { ...fn, kind: "Function" });
    return plain(await this.connection.callOnce(Functions.method.invoke, { ...fn, ...request }));
  }

  /** What the last build of its present source printed. */
  async readBuildLog(fn: Named): Promise<string> {
    return (await this.connection.call(Functions.method.readBuildLog, fn)).text;
  }
}
