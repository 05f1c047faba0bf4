import { quote as quoteWord } from "../engine/module/words.ts";

/** As words of a shell script. */
export function quote(...words: string[]): string {
  return words.map(quoteWord).join(" ");
}
