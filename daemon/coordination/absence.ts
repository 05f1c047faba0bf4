import { GRANTED, jobOf, type Hearing } from "./petition.ts";

export const hearAway: Hearing<"away"> = ({ withinMs }, petition) => {
  const { state, job, node } = petition;
  const { results } = state.cache;
  const id = `${job}/${node}`;
  return state.amend(id, () => {
    jobOf(petition);
    const result = results.get(id);
    const awayUntil = new Date(Date.now() + withinMs).toISOString();
    const operations = result ? [results.put(id, { ...result, awayUntil })] : [];
    return { guards: [results.unchanged(id)], operations, result: GRANTED };
  });
};
