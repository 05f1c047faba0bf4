// What the schemas of the kinds that start TaskBooks cannot see, apart from their steps.
import { STARTING_KINDS, taskBooksNamed, wrongMode } from "../apis/kinds/work.ts";
import { sourcedSpec, type TendObject } from "../apis/object.ts";
import type { ProblemData } from "../apis/problem.ts";
import { takesEitherDay } from "../apis/time/schedule.ts";
import { textOf } from "../apis/values/value.ts";
import { Problems } from "./compile/problems.ts";
import { compileTrigger } from "./compile/trigger.ts";

export function checkAutomation(objects: readonly TendObject[]): Problems {
  const problems = new Problems();
  const idOf = ({ metadata }: TendObject, name = metadata.name): string =>
    `${metadata.namespace ?? ""}/${name}`;
  const books = objects.filter(({ kind }) => kind === "TaskBook");
  const booksById = new Map(books.map((book) => [idOf(book), book]));

  for (const starter of objects.filter(({ kind }) => STARTING_KINDS.includes(kind))) {
    if (starter.kind === "Trigger") compileTrigger(sourcedSpec(starter), problems);
    if (starter.kind === "CronJob") problems.warnings.push(...eitherDayWarning(starter));
    for (const name of taskBooksNamed(starter.spec)) {
      // Where objects are checked without their namespaces, the cluster sees to this.
      const book = starter.metadata.namespace && booksById.get(idOf(starter, name));
      const problem = book && wrongMode(book, starter);
      if (problem) problems.add({ ...problem, at: sourcedSpec(book).at });
    }
  }
  return problems;
}

function eitherDayWarning(cronJob: TendObject): ProblemData[] {
  const schedule = sourcedSpec(cronJob).get("schedule");
  if (!takesEitherDay(textOf(schedule?.value) ?? "")) return [];
  const message = "this restricts both the day and the weekday, so it runs when either matches";
  const remedy =
    'For the first Sunday of a month, write "*" as the day and "SUN#1" as the weekday.';
  return [{ code: "InvalidValue", at: schedule?.at, message, remedy }];
}
