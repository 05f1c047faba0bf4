import type { MessageInitShape } from "@bufbuild/protobuf";
import type {
  ExplainResponse,
  ExplainResponseSchema,
} from "../generated/tend/v1alpha/variables_pb.ts";
import { decodeValue, encodeValue } from "../values/codec.ts";
import type { Definition, Explanation } from "../variables/definitions.ts";
import { problemFromMessage } from "./reports.ts";

export function explanationToMessage(
  explanation: Explanation,
): MessageInitShape<typeof ExplainResponseSchema> {
  const { namespace, taskBook, value = null, problem, definitions } = explanation;
  return {
    namespace,
    taskBook,
    outcome: problem
      ? { case: "problem", value: problem }
      : { case: "value", value: encodeValue(value) },
    definitions: definitions.map((it) => ({ ...it, value: encodeValue(it.value) })),
  };
}

export function explanationFromMessage(
  { variable, node }: Pick<Explanation, "variable" | "node">,
  { namespace, taskBook, outcome, definitions }: ExplainResponse,
): Explanation {
  return {
    variable,
    node,
    namespace,
    taskBook: taskBook || undefined,
    value: outcome.case === "value" ? decodeValue(outcome.value) : undefined,
    problem: outcome.case === "problem" ? problemFromMessage(outcome.value) : undefined,
    definitions: definitions.map(({ kind, name, standing, reason, value, isComputed, at }) => ({
      kind,
      name,
      standing: standing as Definition["standing"],
      reason,
      value: decodeValue(value),
      isComputed,
      at: at && { file: at.file, line: at.line, column: at.column },
    })),
  };
}
