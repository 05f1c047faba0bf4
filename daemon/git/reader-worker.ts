// The reader's thread.
import { parentPort } from "node:worker_threads";
import { asProblem, type ProblemData } from "../../apis/problem.ts";
import { localProblem } from "./failures.ts";
import { searchIncludes } from "./include-search.ts";
import { readManifests, readSteps } from "./reading.ts";

const TASKS = { readManifests, readSteps, searchIncludes };

export type Tasks = typeof TASKS;
export type Reply = { answer: unknown } | { problems: ProblemData[] };

async function replyTo({ task, request }: { task: keyof Tasks; request: never }): Promise<void> {
  let reply: Reply;
  try {
    reply = { answer: await TASKS[task](request) };
  } catch (error) {
    reply = { problems: asProblem(localProblem(error)).all };
  }
  parentPort?.postMessage(reply);
}

parentPort?.on("message", (message: Parameters<typeof replyTo>[0]) => void replyTo(message));
