// The files that an import writes, held in memory until all of them are sound.
import { mapFromPlain } from "../../../apis/values/plain.ts";
import type { Value, ValueMap } from "../../../apis/values/value.ts";

export type OutputFile =
  | { type: "yaml"; documents: Value[] }
  | { type: "bytes"; content: Buffer; isExecutable: boolean; from?: string };

export class Output {
  /** By path from the output folder. */
  readonly files = new Map<string, OutputFile>();

  /** Adds a document to a YAML file. Its comments are those of `remarks.ts`. */
  addDocument(path: string, document: Value): void {
    const file = this.files.get(path);
    if (file?.type === "yaml") file.documents.push(document);
    else this.files.set(path, { type: "yaml", documents: [document] });
  }

  /** `from` is the file of Ansible's that it was made of, line for line. */
  addFile(path: string, content: Buffer, { isExecutable = false, from }: FileOptions = {}): void {
    this.files.set(path, { type: "bytes", content, isExecutable, from });
  }
}

interface FileOptions {
  isExecutable?: boolean;
  from?: string;
}

export function objectOf(kind: string, name: string, spec: object): ValueMap {
  const body = spec instanceof Map ? spec : mapFromPlain(spec);
  return mapFromPlain({ apiVersion: "v1alpha", kind, metadata: { name }, spec: body });
}

/** The nearest name that an object may have. */
export function objectName(text: string): string {
  const name = text.replace(/[^\w.-]+/g, "-").slice(0, 56);
  return name.replace(/^[_.-]+|[_.-]+$/g, "") || "unnamed";
}
