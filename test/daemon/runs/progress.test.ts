import { create } from "@bufbuild/protobuf";
import { expect, onTestFinished, test } from "vitest";
import { ProgressReportSchema } from "../../../apis/generated/tend/v1alpha/nodes_pb.ts";
import type { Credentials } from "../../../apis/identity.ts";
import { ProgressHub } from "../../../daemon/runs/progress.ts";

const JOB = "default/web-1";

function setUp() {
  const hub = new ProgressHub("n1", {} as Credentials);
  const listening = new AbortController();
  onTestFinished(() => listening.abort());
  const publish = (node: string, step: string, job = JOB) =>
    hub.publish(create(ProgressReportSchema, { job, node, step }));
  const heardOnJoining = () => {
    const heard: string[] = [];
    hub.everywhere(JOB, [], listening.signal, ({ node, step }) => heard.push(`${node} ${step}`));
    return heard.sort();
  };
  return { hub, publish, heardOnJoining, signal: listening.signal };
}

test("a follower that comes late hears where each node of its job is", () => {
  const { publish, heardOnJoining } = setUp();
  publish("n1", "first");
  publish("n1", "second");
  publish("n2", "first");
  publish("n3", "elsewhere", "default/web-12");
  expect(heardOnJoining()).toEqual(["n1 second", "n2 first"]);
});

test("a peer that comes late is relayed the same", async () => {
  const { hub, publish, signal } = setUp();
  publish("n2", "a long step");
  const relayed = hub.local(JOB, signal).next();
  publish("n3", "a later one");
  expect((await relayed).value).toMatchObject({ node: "n2", step: "a long step" });
});

test("a node that has ended is forgotten", () => {
  const { hub, publish, heardOnJoining } = setUp();
  publish("n1", "last");
  publish("n2", "last");
  hub.forget(JOB, "n1");
  expect(heardOnJoining()).toEqual(["n2 last"]);
});

test("the oldest reports make room for new ones", () => {
  const { publish, heardOnJoining } = setUp();
  publish("n1", "never ended");
  for (let run = 0; run < 100; run++) publish("n1", "x".repeat(100_000), `default/other-${run}`);
  publish("n2", "going");
  expect(heardOnJoining()).toEqual(["n2 going"]);
});
