import { MiB } from "../../apis/limits.ts";
import { formatSize } from "../../apis/schema/units.ts";
import { badQuery } from "./query.ts";

const LARGEST_ANSWER = 32 * MiB;

/** All the responses of a stream, for one answer, which has to be held in memory. */
export async function gather<Response>(
  responses: AsyncIterable<Response>,
  remedy: string,
): Promise<Response[]> {
  const all: Response[] = [];
  let characters = 0;
  for await (const response of responses) {
    characters += JSON.stringify(response).length;
    if (characters > LARGEST_ANSWER) {
      throw badQuery(`the answer would hold more than ${formatSize(LARGEST_ANSWER)}B`, remedy);
    }
    all.push(response);
  }
  return all;
}
