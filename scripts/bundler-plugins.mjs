// What the build changes as it bundles the program, so that a command sets up only what it uses.
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fromBinary } from "@bufbuild/protobuf";
import { protoCamelCase } from "@bufbuild/protobuf/reflect";
import { FileDescriptorProtoSchema } from "@bufbuild/protobuf/wkt";
import { ROOT } from "./project.mjs";

/** yaml looks up LOG_TOKENS for each token, and prints to standard output if it or LOG_STREAM is set. */
export const quietYaml = {
  name: "quiet-yaml",
  setup(bundler) {
    bundler.onLoad(
      { filter: /yaml\/dist\/(parse\/parser|compose\/composer)\.js$/ },
      ({ path }) => ({
        contents: readFileSync(path, "utf8").replace(/\w+\.env\.LOG_(TOKENS|STREAM)/, "false"),
      }),
    );
  },
};

/** Leaves out the other commands. The launcher never asks this bundle for one of them. */
export function onlyCommands(names) {
  return {
    name: "only-commands",
    setup(bundler) {
      bundler.onResolve({ filter: /^\.\/[a-z]+\.ts$/ }, ({ path, importer }) => {
        const isCommand = importer.endsWith("/cli/commands/index.ts");
        return isCommand && !names.includes(basename(path, ".ts")) ? { external: true } : undefined;
      });
    },
  };
}

const LAZY_INDEXES = ["modules", "apis/kinds"].map((folder) => join(ROOT, folder, "index.ts"));

/** In these, an import becomes a `require`, which sets its file up only when it is called. */
export const lazyIndexes = {
  name: "lazy-indexes",
  setup(bundler) {
    bundler.onLoad({ filter: /\/index\.ts$/ }, ({ path }) => {
      if (!LAZY_INDEXES.includes(path)) return undefined;
      let contents = readFileSync(path, "utf8");
      const neighbours = contents.matchAll(/^import \{ (\w+) \} from ("\.\/.*");/gm);
      for (const [line, name, file] of neighbours) {
        const maker = `=> ${name},`;
        if (!contents.includes(maker)) throw new Error(`${name} is not among the makers`);
        contents = contents
          .replace(line, `let ${name};`)
          .replace(maker, `=> (${name} ??= require(${file}).${name}),`);
      }
      return { loader: "ts", contents };
    });
  },
};

/** See `bundled/descriptors.mjs`. */
export const lazyDescriptors = {
  name: "lazy-descriptors",
  setup(bundler) {
    const helpers = JSON.stringify(join(ROOT, "scripts", "bundled", "descriptors.mjs"));
    bundler.onLoad({ filter: /apis\/generated\/.*_pb\.ts$/ }, ({ path }) => ({
      loader: "ts",
      contents: readFileSync(path, "utf8")
        .replaceAll('"@bufbuild/protobuf/codegenv2"', () => helpers)
        .replace(
          /(?<=fileDesc\()"([^"]+)"/,
          (_, base64) => `() => ${JSON.stringify(decoded(base64))}`,
        ),
    }));
  },
};

/** The generator leaves out the JSON names that follow from the fields' own. */
function decoded(base64) {
  const file = fromBinary(FileDescriptorProtoSchema, Buffer.from(base64, "base64"));
  const nameFields = ({ field, nestedType }) => {
    for (const it of field) it.jsonName ||= protoCamelCase(it.name);
    nestedType.forEach(nameFields);
  };
  file.messageType.forEach(nameFields);
  return JSON.stringify(file);
}
