import { Problem } from "../../../apis/problem.ts";
import { compileTemplate, type Context, type Data } from "../../../engine/template/index.ts";

export function fileOrigin(file = "t.j2") {
  return { at: { file, line: 1, column: 1 }, isFile: true };
}

export function contextOf(
  vars: Record<string, Data> = {},
  files: Record<string, string> = {},
): Context {
  const [values, sources] = [new Map(Object.entries(vars)), new Map(Object.entries(files))];
  return {
    lookup: (name) => values.get(name),
    names: () => values.keys(),
    filePaths: () => [...sources.keys()].sort(),
    readFile(path) {
      const source = sources.get(path) ?? sources.get(`files/${path}`);
      return source === undefined ? undefined : Buffer.from(source);
    },
    loadTemplate(path) {
      const source = sources.get(path) ?? sources.get(`templates/${path}`);
      return source === undefined ? undefined : compileTemplate(source, fileOrigin(path));
    },
  };
}

export function compile(text: string) {
  return compileTemplate(text, fileOrigin());
}

export function render(text: string, vars?: Record<string, Data>, files?: Record<string, string>) {
  return compile(text).render(contextOf(vars, files));
}

export function problemOf(work: () => unknown): Problem {
  try {
    work();
  } catch (error) {
    if (error instanceof Problem) return error;
    throw error;
  }
  throw new Error("expected a Problem, and none was thrown");
}
