import { expect, test } from "vitest";
import { stepEvent } from "../../../daemon/runs/step-events.ts";

test("the Event of a huge run stays small, and still counts all steps and names all nodes", () => {
  const nodes = Array.from({ length: 200 }, (_, index) => `web-${index}`);
  const steps = new Map(Array.from({ length: 1000 }, (_, index) => [`${index}`, new Set(nodes)]));
  const event = stepEvent({ run: "web-1", taskBook: "web", status: "changed" }, steps);

  expect(event.summary).toBe("1000 steps of web-1 changed on 200 nodes");
  expect(event.data).toMatchObject({ count: 1000, nodes: nodes.toSorted() });
  expect(JSON.stringify(event).length).toBeLessThan(40_000);
});
