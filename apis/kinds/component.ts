import { checksum } from "../checksum.ts";
import { MiB } from "../limits.ts";
import { listedPath } from "../manifests/places.ts";
import { because, decimal, fields, interval, listOf, mapOf, matching } from "../schema/fields.ts";
import { oneOf, parsedText, size, textOr, wholeNumber, type Schema } from "../schema/fields.ts";
import { defineKind, type SpecOf } from "./kind.ts";
import { objectName } from "./metadata.ts";
import { secretKey } from "./secret.ts";
import { version } from "./version.ts";

const LEAST_MEMORY = 8 * MiB;

/** The one file of a Component that has `code`. */
export const ARTIFACT = "artifact.tar";

const envName = matching(
  /^(?!PORT$)[A-Za-z_]\w*$/,
  "a variable that can be set",
  'Use letters, digits and "_". PORT is set by tend.',
);

export function commandWords(): Schema<string[]> {
  const word = matching(/^[^\0]*$/, "a word of a command", "Leave out the NUL character.");
  const remedy = because("it names no program", "Give one.");
  return listOf(word).refine(([program]) => Boolean(program), remedy);
}

export function filePath(): Schema<string> {
  const remedy = 'Name a file or a folder, with no ".." and no leading "/".';
  return parsedText("a path beside the manifest", remedy, listedPath);
}

export function memory(): Schema<number> {
  const remedy = because("it is too little", "Give at least 8Mi.");
  return size().refine((bytes) => bytes >= LEAST_MEMORY, remedy);
}

export function cores(): Schema<number> {
  return decimal(0.01, 1024);
}

export function environment(): Schema<
  Map<string, string | { secret: string; key: string }> | undefined
> {
  const fromSecret = fields({
    secret: objectName().describe("A Secret of its namespace."),
    key: secretKey().describe("Which of its values."),
  });
  return mapOf(textOr(fromSecret), envName)
    .optional()
    .describe("Its environment. A value is text, or comes from a Secret.");
}

function checkFields(
  every: string,
): Record<"every" | "timeout" | "failures", Schema<number>> & { path: Schema<string | undefined> } {
  return {
    path: matching(/^\/[!-~]*$/, "the path of a URL", 'Write it like "/healthz".')
      .optional()
      .describe("A GET of this must be answered below 400. Without it, a connection is enough."),
    every: interval(100).prefault(every).describe("How often it is made."),
    timeout: interval(10).prefault("2s").describe("How long it may take."),
    failures: wholeNumber(1, 100).default(3).describe("How many must fail in a row."),
  };
}

export const Component = defineKind({
  name: "Component",
  scope: "namespaced",
  filesIn: "files",
  summary: "One version of a Service: a program that listens on `$PORT`. It cannot be edited.",
  example: `
    apiVersion: v1alpha
    kind: Component
    metadata: { name: hello-1 }
    spec:
      service: hello
      version: "1.0"
      image: registry.example.com/hello:1.0
      memory: 128Mi
      readiness: { path: /healthz }
  `,
  notes: [
    "[Services](../../services.md) explains it. Nothing in it is a template.",
    "It cannot be deleted while it has traffic, unless its Service is deleted with it.",
  ],
  spec: fields({
    service: objectName().describe("The Service that it is a version of."),
    version: version().describe("Unique among that Service's Components."),
    command: commandWords()
      .optional()
      .describe("The program and its arguments. It starts in the folder of its files."),
    files: listOf(filePath())
      .optional()
      .describe("Files and folders beside the manifest, or in `files/`, of up to 64 MiB in all."),
    url: matching(
      /^https?:\/\/[^\s/@]+\/\S*$/,
      "a URL",
      "Give an HTTP or HTTPS one, with no login.",
    )
      .optional()
      .describe("A tar or zip file that is unpacked among its files, or else a program."),
    checksum: checksum().optional().describe("Of what is at `url`."),
    image: matching(/^\w[\w./:@-]{0,511}$/, "an image's name", "Write it as for podman.")
      .optional()
      .describe("An OCI image to run, with podman."),
    code: fields({
      runtime: objectName().describe("The Runtime whose generic instances run it."),
      signature: matching(/^[0-9a-f]{128}$/, "a signature", "Leave it to tend.").describe(
        "The cluster's, of its artifact.",
      ),
    })
      .optional()
      .describe("What a Function's build has made. Only tend sets it."),
    memory: memory().prefault("256Mi").describe("Set aside for each instance, and its limit."),
    cpu: cores().default(1).describe("The most cores that an instance may use."),
    bandwidth: wholeNumber(0, 1_000_000)
      .default(0)
      .describe("The Mbit/s that are set aside for each instance. It is no limit."),
    env: environment(),
    secrets: listOf(objectName())
      .default([])
      .describe("Secrets whose values it finds as the files `$TEND_SECRETS/NAME/KEY`."),
    protocol: oneOf("http", "h2c")
      .default("http")
      .describe("What it speaks. gRPC calls are sent as `h2c` either way."),
    readiness: fields(checkFields("2s"))
      .prefault({})
      .describe("It gets requests only while this check passes."),
    liveness: fields(checkFields("10s"))
      .optional()
      .describe("Once it has been ready, it is restarted if this check fails."),
    startTimeout: interval(100).prefault("1m").describe("How long it may take to become ready."),
    stopTimeout: interval(100)
      .prefault("30s")
      .describe("How long its requests may take to end, and then it to end after SIGTERM."),
  })
    .refine(
      ({ command, image, code }) => (command ?? image ?? code) !== undefined,
      because("it has nothing to run", 'Give "command" or "image".'),
    )
    .refine(
      ({ image, files, url }) => image === undefined || (files ?? url) === undefined,
      because("an image brings its own files", 'Leave out "files" and "url".', ["image"]),
    )
    .refine(
      ({ url, checksum }) => (url === undefined) === (checksum === undefined),
      because('"url" and "checksum" go together', "Give both, or neither."),
    ),
});

export type ComponentSpec = SpecOf<typeof Component>;
export type Check = ComponentSpec["readiness"];

/** The names of all the Secrets that it reads. */
export function secretsOf({ env, secrets }: ComponentSpec): string[] {
  const inEnv = [...(env?.values() ?? [])].flatMap((it) =>
    typeof it === "string" ? [] : it.secret,
  );
  return [...new Set([...secrets, ...inEnv])].sort();
}
