import { because, flag, matching, oneOf } from "../apis/schema/fields.ts";
import { defineResource, printable } from "../engine/module/index.ts";
import { ANSWER, type Answer } from "./packaging/answers.ts";

const word = matching(/^\S+$/, "one word", "Leave out the spaces.");

export const debconf = defineResource({
  name: "debconf",
  summary: "The answer to a question that a Debian package asks as it is installed.",
  example: `
    - debconf: { package: postfix, question: postfix/mailname, type: string, value: example.com }
    - package: postfix
  `,
  notes: [
    "It does not configure a package that is installed already. A password is never shown. Most " +
      "packages erase theirs once they have used it, and then it is answered again.",
  ],
  givesWay: true,
  kind: ANSWER,
  subject: ["question"],
  parameters: {
    package: word.describe("The package that asks."),
    question: word.describe("Its name, as `debconf-show` prints it."),
    type: oneOf(
      "string",
      "boolean",
      "select",
      "multiselect",
      "password",
      "note",
      "text",
      "title",
      "error",
    )
      .default("string")
      .describe("The type of the question."),
    value: printable()
      .transform((value) => value.trim())
      .refine(
        (value) => !/[\0\n]|\\$/.test(value),
        because("an answer is one line", "Join its lines."),
      )
      .describe("The answer."),
    unseen: flag().default(false).describe("Lets an interactive installation ask it all the same."),
  },

  claims({ question, type, value, unseen, ...spec }) {
    const wish = {
      value: type === "boolean" ? value.toLowerCase() : value,
      isSecret: type === "password",
    };
    return [{ id: question, part: "whole", wish, options: { owner: spec.package, type, unseen } }];
  },

  want: (wish: Answer, current) => (current?.value === wish.value ? current : wish),
});
