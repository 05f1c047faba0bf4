// One entry of the table from which both the routes and the OpenAPI document are made.
import type { Fields } from "../../apis/schema/fields.ts";
import type { JsonSchema, Shape } from "../../apis/schema/json-schema.ts";
import type { Session } from "../api/local-calls.ts";
import type { EventStream } from "./event-stream.ts";

export const BASE_PATH = "/api/v1";

export interface Asked<Query> {
  api: Session;
  /** From the path. Empty if it has none. */
  namespace: string;
  name: string;
  query: Query;
  /** Of a client that is resuming a stream. */
  lastEventId: string | undefined;
}

export interface Endpoint<Parameters extends Shape = Shape> {
  /** The name of its function in a generated client. */
  id: string;
  /** Below the base path. It may hold `:namespace` and `:name`. */
  path: string;
  /** The heading under which it is listed. */
  topic: string;
  summary: string;
  /** Whether it needs no token. */
  isOpen?: boolean;
  query?: Parameters;
  json?: {
    schema: JsonSchema;
    /** Plain data, of which any part may be a Value. */
    read(asked: Asked<Fields<Parameters>>): object | Promise<object>;
  };
  events?: {
    /** Of each event's data. */
    schema: JsonSchema;
    /** The flag in the query that asks for these instead of the JSON. */
    if?: string;
    send(asked: Asked<Fields<Parameters>>, stream: EventStream): Promise<void>;
  };
}

export function endpoint<Parameters extends Shape>(entry: Endpoint<Parameters>): Endpoint {
  return entry;
}
