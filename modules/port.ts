import { wholeNumber } from "../apis/schema/fields.ts";
import { compilePattern, defineAction, noteUnmadeChanges } from "../engine/module/index.ts";
import { pattern, refuseInDoubt } from "../engine/module/index.ts";
import { hostName, knock } from "./queries/knock.ts";
import { AS_CHECK, verdictOn } from "./queries/limits.ts";

export const port = defineAction({
  name: "port",
  summary: "Checks that a TCP port takes connections.",
  example: `
    - port: 5432
    - port: { port: 22, host: gateway.example.com, match: "^SSH-2" }
  `,
  notes: ["It connects once, for at most 5 seconds, and sends nothing. `waitFor` waits.", AS_CHECK],
  result: {
    open: "Whether it took the connection.",
    elapsed_ms: "How long that took, with the wait for `match`.",
  },
  subject: ["port"],
  shorthand: "port",
  givesWay: true,
  parameters: {
    port: wholeNumber(1, 65_535).describe("The port."),
    host: hostName().default("127.0.0.1").describe("The host that has it."),
    match: pattern()
      .optional()
      .describe("A regular expression to be found in what it first sends."),
  },
  output: "open",
  isQuery: () => true,
  describe: (spec) => `connect to port ${spec.port} of ${spec.host}`,

  async perform(spec, host) {
    refuseInDoubt(host);
    noteUnmadeChanges(host);
    const wanted = compilePattern(spec.match ?? "", { multiline: true });
    const isEnough = (text: string): boolean => Boolean(wanted.search(text));
    const start = performance.now();
    const answer = await knock({ ...spec, isEnough }, host.deadline, host.signal);
    const subject = `port ${spec.port} of ${spec.host}`;
    const complaint =
      "text" in answer
        ? !isEnough(answer.text) && `${subject} sends nothing that matches ${spec.match ?? ""}`
        : `${subject} takes no connection (${answer.reason})`;
    return verdictOn(
      { open: "text" in answer, elapsed_ms: Math.round(performance.now() - start) },
      [complaint],
      "Start what should listen there.",
    );
  },
});
