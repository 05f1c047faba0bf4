// An answer in debconf's database. Its id is the question's name.
import type { Change, Host, ResourceKind } from "../../engine/module/index.ts";
import { textIfThere } from "../system/text-files.ts";
import { runTool } from "../system/tools.ts";
import { fieldOf } from "./dpkg-status.ts";

/** They are read directly, since debconf's tools lock them, and hide passwords. */
const [ANSWERS, PASSWORDS] = ["/var/cache/debconf/config.dat", "/var/cache/debconf/passwords.dat"];

export interface Answer {
  value: string;
  isSecret: boolean;
}

interface Question {
  owner: string;
  type: string;
  unseen: boolean;
}

export const ANSWER: ResourceKind<Answer, Question> = {
  name: "debconf",
  read(id) {
    const open = valueIn(ANSWERS, id);
    const value = open ?? valueIn(PASSWORDS, id);
    return value === undefined ? null : { value, isSecret: open === undefined };
  },
  write,
  view({ id, before, after }) {
    if (!after) return { lines: [`forget the answer to ${id}`] };
    if (before?.isSecret || after.isSecret) return { lines: [`answer ${id} with a password`] };
    return { lines: [`${id}: ${before ? `${before.value} -> ` : ""}${after.value}`] };
  },
  watched: () => [ANSWERS],
};

function valueIn(file: string, question: string): string | undefined {
  const paragraph = textIfThere(file)
    ?.split("\n\n")
    .find((it) => fieldOf(it, "Name") === question);
  return paragraph === undefined ? undefined : fieldOf(paragraph, "Value");
}

async function write(
  { id, after }: Change<Answer>,
  host: Host,
  question?: Question,
): Promise<void> {
  const { owner = "unknown", type = "string", unseen = false } = question ?? {};
  if (!after) await runTool(["debconf-communicate", owner], host, { stdin: `UNREGISTER ${id}\n` });
  else {
    const argv = ["debconf-set-selections", ...(unseen ? ["--unseen"] : [])];
    await runTool(argv, host, { stdin: `${owner} ${id} ${type} ${after.value}\n` });
  }
}
