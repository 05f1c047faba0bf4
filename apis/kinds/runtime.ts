import { fields, interval, listOf, wholeNumber } from "../schema/fields.ts";
import { commandWords, cores, filePath, memory } from "./component.ts";
import { defineKind, type SpecOf } from "./kind.ts";

/** They always exist, and can be edited. Their programs are among tend's own. */
export const STANDARD_RUNTIMES: Readonly<Record<string, object>> = {
  node: { build: ["node", "node/build.mjs"], run: ["node", "node/run.mjs"] },
  python: { build: ["python3", "python/build.py"], run: ["python3", "python/run.py"] },
};

export const Runtime = defineKind({
  name: "Runtime",
  scope: "global",
  filesIn: "files",
  summary:
    "A language for Functions: the program that builds their source, and the one that runs it.",
  example: `
    apiVersion: v1alpha
    kind: Runtime
    metadata: { name: node }
    spec:
      build: [node, node/build.mjs]
      run: [node, node/run.mjs]
      pool: 4
  `,
  notes: [
    "[Runtimes](../../runtimes.md) has both programs' interfaces.",
    "`node` and `python` always exist, and can be edited.",
  ],
  status: {
    signingKey: "The cluster's Ed25519 public key in hexadecimal, which its instances trust.",
    functions: "How many Functions use it.",
    failing: "Why a node cannot run it, by node.",
  } satisfies Record<keyof RuntimeStatus, string>,
  spec: fields({
    build: commandWords().describe("Makes an artifact of a Function's source."),
    run: commandWords().describe("Serves as a generic instance, and then as one Function."),
    files: listOf(filePath())
      .optional()
      .describe("Both start in a folder of these, or else in that of tend's own Runtimes."),
    pool: wholeNumber(0, 100)
      .default(2)
      .describe("How many generic instances each work node keeps, while a Function uses it."),
    memory: memory().prefault("256Mi").describe("An instance's limit."),
    cpu: cores().default(1).describe("The most cores that an instance or a build may use."),
    buildMemory: memory().prefault("1Gi").describe("A build's limit."),
    buildTimeout: interval(100).prefault("10m").describe("How long a build may take."),
  }),
});

export function isStandardRuntime({ kind, name }: { kind: string; name: string }): boolean {
  return kind === Runtime.name && Object.hasOwn(STANDARD_RUNTIMES, name);
}

export type RuntimeSpec = SpecOf<typeof Runtime>;

export interface RuntimeStatus {
  signingKey: string;
  functions: number;
  failing?: Record<string, string>;
}
