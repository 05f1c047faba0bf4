// All that an import could not carry over exactly.
import { formatLocation, type Location } from "../../apis/problem.ts";

/**
 * - `gap`: it was not converted, and fails if a node reaches it.
 * - `difference`: it was converted, and does something else in some case.
 * - `unquoted`: a value reaches a shell as code, as it did in Ansible.
 */
export type FindingKind = "gap" | "difference" | "unquoted";

export interface Finding {
  kind: FindingKind;
  /** In Ansible's files. */
  at: Location | undefined;
  /** In lower case and without a full stop. It never holds a secret. */
  message: string;
}

/** Thrown for a task that cannot be converted, which becomes a step that fails with the message. */
export class Gap extends Error {
  /** The default is the task's place. */
  readonly at: Location | undefined;

  constructor(message: string, at?: Location) {
    super(message);
    this.at = at;
  }
}

export class Report {
  private readonly findings = new Map<string, Finding>();
  /** Whether each was converted, by its place. A file that is used twice counts once. */
  private readonly tasks = new Map<string, boolean>();
  /** Grows with each gap that is met, a repeated one too. */
  gapsMet = 0;

  note(kind: FindingKind, at: Location | undefined, message: string): void {
    if (kind === "gap") this.gapsMet += 1;
    this.findings.set(JSON.stringify([at?.file, at?.line, message]), { kind, at, message });
  }

  countTask(at: Location, isConverted: boolean): void {
    const key = formatLocation(at);
    this.tasks.set(key, isConverted && this.tasks.get(key) !== false);
  }

  get counts(): { tasks: number; converted: number } {
    return { tasks: this.tasks.size, converted: [...this.tasks.values()].filter(Boolean).length };
  }

  /** By file and line. */
  get all(): Finding[] {
    const nowhere = { file: "", line: 0 };
    return [...this.findings.values()].sort(({ at: a = nowhere }, { at: b = nowhere }) => {
      if (a.file !== b.file) return a.file < b.file ? -1 : 1;
      return a.line - b.line;
    });
  }
}
