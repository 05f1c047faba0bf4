// The evidence of what ran: each step appends a line to a file on its host.
import { readIfAny } from "../../support/cluster.ts";
import type { EntryOf } from "../history.ts";
import type { Testbed } from "../testbed.ts";
import { WORK_FOLDER } from "./preparing.ts";

const DIARY = `${WORK_FOLDER}/diary`;

/** Shell code for a step. The details are shell words. */
export function note(word: string, ...details: string[]) {
  return `echo $(date +%s%3N) {{ run.name }} ${[word, ...details].join(" ")} >> ${DIARY}`;
}

/** Two commands, which take long enough for a fault to strike in them or between them. */
export function visit() {
  return [{ shell: `${note("enter")}; sleep 0.2` }, { shell: `sleep 0.1; ${note("leave")}` }];
}

export function readDiary(testbed: Testbed, node: string): EntryOf<"diary">[] {
  const text = readIfAny(testbed.pathIn(node, DIARY)) ?? "";
  const lines = text.split("\n").filter(Boolean);
  return lines.map((line) => {
    const [time, run = "", word = "", ...details] = line.split(" ");
    return { kind: "diary", at: Number(time), node, run, word, details };
  });
}
