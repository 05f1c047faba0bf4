import { entriesOf } from "../history.ts";
import { groupBy, type Checker } from "./checker.ts";

/** What the `command` and `shell` steps note. A handler or `verify` may be tried again. */
const isCommand = ({ word }: { word: string }) => ["enter", "migrate", "leave"].includes(word);

export const commands: Checker = (history) => {
  const notes = entriesOf(history, "diary").filter(isCommand);
  const groups = groupBy(notes, ({ node, run, word }) => `${word} of ${run} on ${node}`);
  return {
    observations: notes.length,
    of: "commands",
    violations: [...groups].flatMap(([command, { length }]) =>
      length > 1 ? [`${command} ran ${length} times`] : [],
    ),
  };
};
