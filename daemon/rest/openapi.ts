// The OpenAPI 3.1 document of a table of endpoints.
import { inspect } from "../../apis/schema/inspect.ts";
import type { Schema } from "../../apis/schema/fields.ts";
import type { JsonSchema } from "../../apis/schema/json-schema.ts";
import { PROBLEM_TYPE } from "../http/failure.ts";
import { installedVersion } from "../installation.ts";
import { answer, answerDefinitions } from "./answers.ts";
import { BASE_PATH, type Endpoint } from "./endpoint.ts";
import { EVENTS_TYPE } from "./event-stream.ts";
import { objectDefinitions } from "./object-schemas.ts";

const PATH_PARAMETER = /:(\w+)/g;
/** These are for editors, or for a schema that stands alone. */
const FOREIGN_KEYWORDS = ["patternErrorMessage", "errorMessage", "$schema"];

export function openApiOf(endpoints: Endpoint[]): object {
  const paths = endpoints.map(
    (it) => [it.path.replace(PATH_PARAMETER, "{$1}"), { get: operationOf(it) }] as const,
  );
  const document = {
    openapi: "3.1.0",
    info: {
      title: "tend",
      version: installedVersion(),
      description: `Reads a tend cluster. The schema of ${EVENTS_TYPE} is that of each event's data.`,
    },
    servers: [{ url: BASE_PATH }],
    security: [{ token: [] }],
    paths: Object.fromEntries(paths),
    components: {
      securitySchemes: {
        token: { type: "http", scheme: "bearer", description: 'From "tend token create".' },
      },
      responses: {
        Problem: {
          description: "What went wrong, and what to do about it (RFC 9457).",
          content: { [PROBLEM_TYPE]: { schema: answer("Problem") } },
        },
      },
      schemas: { ...answerDefinitions(), ...objectDefinitions() },
    },
  };
  return JSON.parse(JSON.stringify(document, inOpenApiTerms)) as object;
}

function operationOf({ id, path, topic, summary, isOpen, query, json, events }: Endpoint): object {
  const inPath = [...path.matchAll(PATH_PARAMETER)].map(([, name]) => ({
    name,
    in: "path",
    required: true,
    schema: { type: "string" },
  }));
  const inQuery = Object.entries(query ?? {}).map(([name, schema]) => {
    const { description, isRequired } = inspect(schema);
    return { name, in: "query", description, required: isRequired, schema: valueOf(schema) };
  });
  const content = {
    "application/json": json && { schema: json.schema },
    [EVENTS_TYPE]: events && { schema: events.schema },
  };
  return {
    operationId: id,
    tags: [topic],
    summary,
    security: isOpen ? [] : undefined,
    parameters: [...inPath, ...inQuery],
    responses: {
      200: { description: events?.if ? `With \`${events.if}\`, events.` : "The answer.", content },
      default: { $ref: "#/components/responses/Problem" },
    },
  };
}

/** A query has no other spellings of a number or a boolean to allow for. */
function valueOf(schema: Schema<unknown>): JsonSchema {
  const { form } = inspect(schema);
  if (form.type === "wholeNumber") return { type: "integer", minimum: form.min, maximum: form.max };
  if (form.type === "choice") return { type: "string", enum: form.choices };
  return { type: form.type === "flag" ? "boolean" : "string" };
}

/** No object is closed, since a later tend may add fields to it. */
function inOpenApiTerms(key: string, value: unknown): unknown {
  if (key === "additionalProperties" && value === false) return undefined;
  if (typeof value !== "string") return value;
  if (key === "$ref") return value.replace("#/definitions/", "#/components/schemas/");
  return FOREIGN_KEYWORDS.includes(key) ? undefined : value;
}
