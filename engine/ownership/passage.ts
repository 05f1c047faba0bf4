import { encodeValue } from "../../apis/values/codec.ts";
import type { Value } from "../../apis/values/value.ts";
import type { Step } from "../compile/model.ts";
import type { CompiledTaskBook } from "../compile/taskbook.ts";
import type { Stake } from "./model.ts";
import { isPlainGroup, markOf, marksOn, trailOf, trailsTo } from "./trail.ts";

interface Turn {
  step: Step;
  label: string;
  item: Value | undefined;
}

/** Tells a step that a run did not carry out from one that has been dropped. */
export class Passage {
  /** Counts the steps that may look at the host's files, whether they ran or not. */
  stretch = 0;
  private readonly book: CompiledTaskBook;
  private readonly passedOver = new Set<string>();
  /** A step whose subject is respelled while it is skipped still has its label. */
  private readonly labelsPassedOver = new Set<string>();
  private marks: Set<string> | undefined;
  private registered: Set<string> | undefined;

  constructor(book: CompiledTaskBook) {
    this.book = book;
  }

  /** The names that steps give to their results. */
  get results(): ReadonlySet<string> {
    return (this.registered ??= new Set(this.allSteps().flatMap((step) => step.register ?? [])));
  }

  noteTurn({ step, label, item }: Turn, outer: string, wasCarriedOut: boolean): void {
    const { body } = step;
    const isInert =
      body.type === "module" && body.module.type === "resource" && body.module.kind.isInert;
    if (body.type === "module" && !isInert) this.stretch += 1;
    if (wasCarriedOut) return;
    this.passOver(step, outer, item);
    this.labelsPassedOver.add(label);
  }

  /** Without an item, it stands for all of a loop. */
  passOver(step: Step, outer: string, item?: Value): void {
    const { body } = step;
    if (body.type === "steps" && isPlainGroup(step)) {
      for (const inner of [...body.steps, ...body.always]) this.passOver(inner, outer);
    } else this.passedOver.add(trailOf(step, outer, item));
  }

  /** What a loop over an earlier result has dealt with is no item next time, yet is not dropped. */
  noteLoop(step: Step, outer: string): void {
    const words = encodeValue(step.written.get("loop")?.value ?? null).match(/\w+/g) ?? [];
    if (words.some((word) => this.results.has(word))) this.passOver(step, outer);
  }

  wasPassedOver({ trail, step }: Stake): boolean {
    return (
      this.labelsPassedOver.has(step) || [...trailsTo(trail)].some((it) => this.passedOver.has(it))
    );
  }

  isStillWritten({ trail }: Stake): boolean {
    this.marks ??= new Set(this.allSteps().map(markOf));
    return this.marks.has(marksOn(trail).at(-1) ?? "");
  }

  private allSteps(): Step[] {
    return [...this.book.library.stepsWithin(this.book.steps)];
  }
}
