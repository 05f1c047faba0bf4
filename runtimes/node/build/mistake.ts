/** Lines and columns count from 1. */
export interface Place {
  file: string;
  line?: number;
  column?: number;
}

/** Something that the function's author can put right. Its message ends the build's log. */
export class Mistake extends Error {
  constructor({ file, line = 1, column = 1 }: Place, what: string, remedy: string) {
    super(`${file}:${line}:${column}: ${what}\n${remedy}`);
  }
}
