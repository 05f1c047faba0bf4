import { posix } from "node:path";
import { decodeText } from "../../apis/manifests/text.ts";
import { Problem } from "../../apis/problem.ts";
import { nearest } from "../../apis/suggest.ts";
import type { Read, TaskBookFiles } from "../job.ts";
import type { Template } from "../template/contract.ts";
import { compileTemplate } from "../template/index.ts";

type Folder = "templates" | "files";

/** A TaskBook's files, with each template compiled once. */
export class BookFiles {
  private readonly files: TaskBookFiles;
  private readonly templates = new Map<string, Template>();

  constructor(files: TaskBookFiles) {
    this.files = files;
  }

  /** Looks beside the manifest and then in the folder. Every place that it tries is a read. */
  find(path: string, folder: Folder, reads: Set<Read>): string | undefined {
    const inside = posix.normalize(path);
    if (inside.startsWith("/") || inside === ".." || inside.startsWith("../")) {
      throw new Problem({
        code: "Refused",
        message: `"${path}" is outside the TaskBook's folder`,
        remedy: `Put the file beside the manifest or in ${folder}/ there, and name it from there.`,
      });
    }
    return [inside, `${folder}/${inside}`].find((candidate) => {
      reads.add(`file:${candidate}`);
      return this.files.paths.has(candidate);
    });
  }

  require(path: string, folder: Folder, reads: Set<Read>): string {
    const found = this.find(path, folder, reads);
    if (found !== undefined) return found;

    const names = [...this.files.paths].map((known) => known.replace(`${folder}/`, ""));
    const guess = nearest(path, names);
    throw new Problem({
      code: "MissingFile",
      message: `there is no file "${path}" beside the manifest or in ${folder}/`,
      remedy: guess ? `Did you mean "${guess}"?` : `Create ${this.nameOf(`${folder}/${path}`)}.`,
    });
  }

  list(reads: Set<Read>): string[] {
    reads.add("files");
    return [...this.files.paths].sort();
  }

  read(found: string): Buffer {
    return this.files.read(found);
  }

  template(found: string): Template {
    let template = this.templates.get(found);
    if (!template) {
      const file = this.nameOf(found);
      const text = decodeText(this.files.read(found), file);
      template = compileTemplate(text, { at: { file, line: 1, column: 1 }, isFile: true });
      this.templates.set(found, template);
    }
    return template;
  }

  private nameOf(path: string): string {
    return posix.join(this.files.folder, path);
  }
}
