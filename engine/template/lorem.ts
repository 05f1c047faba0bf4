// Jinja's `lipsum`: filler text, which is different each time.
import { capitalize } from "./python/text.ts";
import { joinText, spend } from "./runtime/budget.ts";
import { asCount } from "./runtime/expect.ts";
import { isTruthy, type Item, Markup } from "./runtime/item.ts";

const WORDS = "lorem ipsum dolor sit amet elit sed tempor ut labore et magna enim ad minim veniam";
const WORDS_A_SENTENCE = 12;

function below(bound: number): number {
  return Math.floor(Math.random() * bound);
}

function paragraph(length: number): string {
  spend(Math.max(1, length));
  const choices = WORDS.split(" ");
  const words = Array.from({ length }, (_, index) => {
    const word = choices[below(choices.length)] ?? "";
    const place = index % WORDS_A_SENTENCE;
    const isLast = place === WORDS_A_SENTENCE - 1 || index === length - 1;
    return (place === 0 ? capitalize(word) : word) + (isLast ? "." : "");
  });
  return words.join(" ");
}

export function lipsum(
  count: Item = 5n,
  isHtml: Item = true,
  min: Item = 20n,
  max: Item = 100n,
): Item {
  const [length, least, most] = [asCount(count), asCount(min), asCount(max)];
  spend(Math.max(0, length));
  const paragraphs = Array.from({ length }, () => paragraph(least + below(most - least)));
  if (!isTruthy(isHtml)) return joinText(paragraphs, "\n\n");
  return new Markup(
    joinText(
      paragraphs.map((text) => `<p>${text}</p>`),
      "\n",
    ),
  );
}
