import { textsIn, type Value } from "../../apis/values/value.ts";

/** The secrets that a run knows. */
export class Secrets {
  private readonly texts = new Set<string>();

  learn(value: Value): void {
    for (const text of textsIn(value)) this.texts.add(text);
  }
}
