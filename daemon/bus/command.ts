// Reads a command. Nothing that leaves this file has a token in it, but for the field of that name.
import { digestOf } from "../../apis/digest.ts";
import { objectName } from "../../apis/kinds/metadata.ts";
import { variableName } from "../../apis/kinds/step.ts";
import { printJsonLine } from "../../apis/manifests/print.ts";
import { decodeText } from "../../apis/manifests/text.ts";
import { readYaml } from "../../apis/manifests/yaml.ts";
import { DEFAULT_NAMESPACE } from "../../apis/object.ts";
import { asProblem, Problem } from "../../apis/problem.ts";
import { anyValue, duration, fields, flag, mapOf, matching } from "../../apis/schema/fields.ts";
import { oneOf, oneOrMany, text, wholeNumber, type Infer } from "../../apis/schema/fields.ts";
import { parseWith } from "../../apis/schema/validate.ts";
import { Sourced } from "../../apis/values/source.ts";
import { isMap, type ValueMap } from "../../apis/values/value.ts";
import { readEventData } from "../../engine/event-data.ts";
import { withoutTokens } from "../access/bearer-tokens.ts";

const LARGEST_COMMAND_BYTES = 64 * 1024;
/** Anything shorter is no token, and could be part of any word. */
const SHORTEST_TOKEN = 16;
const SUBJECT = "the command";

const COMMON = {
  id: matching(/^[!-~]{1,128}$/, "an id", "Use up to 128 characters of ASCII, without spaces."),
  namespace: objectName().default(DEFAULT_NAMESPACE),
  name: objectName(),
};
const resources = oneOrMany(text()).optional();

const SHAPES = {
  up: fields({ command: oneOf("up"), ...COMMON, resources, again: flag().optional() }),
  down: fields({ command: oneOf("down"), ...COMMON, resources }),
  run: fields({
    command: oneOf("run"),
    ...COMMON,
    nodes: oneOrMany(objectName()).optional(),
    vars: mapOf(anyValue(), variableName()).optional(),
    tags: oneOrMany(text()).optional(),
    skipTags: oneOrMany(text()).optional(),
  }),
  deploy: fields({
    command: oneOf("deploy"),
    ...COMMON,
    version: text(),
    percents: oneOrMany(wholeNumber(0, 100)).optional(),
    interval: duration().optional(),
  }),
};
const VERB = fields({ command: oneOf("up", "down", "run", "deploy") });

export type Command = Infer<(typeof SHAPES)[keyof typeof SHAPES]>;

export interface Order {
  command: Command;
  token: string;
  /** Of all but the token, whatever the order of its fields. */
  digest: string;
}

export interface Reading {
  /** As much of the message as may be shown: nothing, unless it is a JSON object. */
  shown?: ValueMap;
  outcome: Order | Problem;
}

export function readCommand(content: Buffer): Reading {
  let shown: ValueMap | undefined;
  try {
    const given = documentIn(content);
    const token = given.get("token");
    given.delete("token");
    const written = printJsonLine(given);
    const isLong = typeof token === "string" && token.length >= SHORTEST_TOKEN;
    const cleaned = withoutTokens(written, isLong ? token : undefined);
    // Problems quote what they refuse, so it is the cleaned text that is checked.
    shown = documentIn(Buffer.from(cleaned), Infinity);

    const verb = new Map([...shown].filter(([field]) => field === "command"));
    const shape = SHAPES[parseWith(VERB, new Sourced(verb), SUBJECT).command];
    const command = parseWith<Command>(shape, new Sourced(shown), SUBJECT);
    if (cleaned !== written) {
      const message =
        'the command has a token outside its field "token", where others would see it';
      throw new Problem({ code: "Refused", message, remedy: "Put that in a Secret." });
    }
    if (typeof token !== "string" || token.trim() === "") {
      const remedy = 'Put what "tend token create" prints in its field "token".';
      throw new Problem({ code: "Unauthenticated", message: "the command has no token", remedy });
    }
    const sorted = new Map([...given].sort(([a], [b]) => (a < b ? -1 : 1)));
    const digest = digestOf(printJsonLine(sorted));
    return { shown, outcome: { command, token: token.trim(), digest } };
  } catch (error) {
    const { code, message, remedy } = asProblem(error);
    return { shown, outcome: new Problem({ code, message: withoutTokens(message), remedy }) };
  }
}

function documentIn(content: Buffer, mostBytes = LARGEST_COMMAND_BYTES): ValueMap {
  if (content.length > mostBytes) {
    const message = `the command holds more than ${mostBytes / 1024} KiB`;
    throw new Problem({
      code: "LimitExceeded",
      message,
      remedy: "Keep large values in a Variable.",
    });
  }
  const written = decodeText(content, SUBJECT);
  // The first reader takes only JSON, and quotes none of it. The second keeps 1.10 from being 1.1.
  const value = isMap(readEventData(written, SUBJECT)) && readYaml(written, SUBJECT)[0]?.value;
  if (isMap(value)) return value;
  const remedy = 'Send one like {"id": "...", "token": "...", "command": "run", "name": "web"}.';
  throw new Problem({ code: "Syntax", message: "the command is not a JSON object", remedy });
}
