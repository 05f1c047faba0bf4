// The tests share a cluster and a broker, and the first connects them.
import { describe, expect, test } from "vitest";
import { fromPlain } from "../../apis/values/plain.ts";
import { readCommand, type Order } from "../../daemon/bus/command.ts";
import { commandKey } from "../../daemon/bus/records.ts";
import { HOLD, newHold } from "../../daemon/runs/hold.ts";
import { TICK } from "../../daemon/state/state.ts";
import { Tables } from "../../daemon/state/tables.ts";
import { useCluster } from "../support/cluster.ts";
import { object } from "../support/manifests.ts";
import { LOGIN, useBroker } from "../support/rabbitmq.ts";
import { Shop } from "../support/services.ts";
import { BusSite, DEAD_LETTERS } from "./bus-site.ts";
import { tokenOf } from "./support.ts";

const NODES = ["n1", "n2", "n3"];
const broker = useBroker();
const cluster = useCluster();
const site = new BusSite(cluster, broker);
let token = "";

const run = (id: string, name: string, more: object = {}) => ({
  id,
  token,
  command: "run",
  name,
  vars: { word: id },
  ...more,
});
const allLogs = () => NODES.map((node) => cluster.logText(node)).join();

test("it says why it is not connected, and follows its Config and its Secret", async () => {
  expect(await site.status()).toBeUndefined();
  await site.configure();
  await site.untilDown(/Secret "bus"/);
  await site.setLogin({ username: LOGIN.username });
  await site.untilDown(/has no password/);
  await site.setLogin({ ...LOGIN, password: "a-wrong-password" });
  await site.untilDown(/ACCESS.REFUSED/);
  const { stdout } = await cluster.tend(["status"]);
  expect(stdout).toMatch(/^Bus: +down: amqp:\/\/127\S+ .*ACCESS.REFUSED/m);
  expect(await cluster.api.operations.examine()).toContainEqual(
    expect.objectContaining({ check: "bus", severity: "error" }),
  );

  await site.configure({ url: broker.secureUrl });
  await site.setLogin({ ...LOGIN, password: `${LOGIN.password}\n` });
  await site.untilDown(/self-signed/);
  await site.configure({ url: [broker.deadUrl, broker.secureUrl], ca: broker.ca });
  await site.untilConnected(broker.secureUrl);
  await site.configure();
  await site.untilConnected();

  const events = await cluster.json(["get", "events", "-n", "system"]);
  expect(JSON.stringify(events)).toMatch(/bus\/disconnected.*bus\/connected/);
  for (const password of [LOGIN.password, "a-wrong-password"]) {
    expect(JSON.stringify(events) + stdout + allLogs()).not.toContain(password);
  }
  await site.listen();
  token = await tokenOf(cluster, "pipeline", "operator", "default");
});

describe("a command", () => {
  test("runs a TaskBook as its user, and is told of in CloudEvents", async () => {
    const book = await site.taskBook("greet");
    book.hold();
    await site.send(run("first", "greet", { vars: { word: "{{ 1 + 1 }}; $HOME" } }));
    await site.until("progress", "first");
    book.release();
    const done = await site.until("done", "first");
    expect(done).toMatchObject({ user: "pipeline", phase: "succeeded", done: 1, total: 1 });
    expect(book.words()).toEqual(["{{ 1 + 1 }}; $HOME"]);

    const notices = await site.about("first");
    const steps = notices.map(({ type }) => type.replace("tend.command.", ""));
    expect(steps.join(" ")).toMatch(/^accepted (progress )+done$/);
    expect(notices[0]).toMatchObject({
      specversion: "1.0",
      source: expect.stringMatching(/^\/tend\/\w+/),
      subject: "default/greet",
      time: expect.stringMatching(/^\d{4}-.*Z$/),
      data: { id: "first", command: "run", run: done["run"] },
      properties: {
        contentType: "application/cloudevents+json",
        correlationId: "first",
        deliveryMode: 2,
        routingKey: "tend.command.accepted",
      },
    });
    expect(await site.about("first", "tend.event.")).toMatchObject([
      { type: "tend.event.run.succeeded", data: { data: { run: done["run"] } } },
    ]);
    expect(await site.runsOf("greet")).toMatchObject([{ startedBy: "pipeline" }]);
    expect(await cluster.api.users.audit({ user: "pipeline" })).toMatchObject([
      { action: "run", address: "bus", outcome: "done" },
    ]);
  });

  test("is done once for each user, whatever has become of its Run or its token", async () => {
    const book = await site.taskBook("once");
    const theirs = run("same", "once", { token: await tokenOf(cluster, "other", "operator") });
    await site.send(run("same", "once"), run("same", "once"), theirs);
    await expect.poll(() => site.about("same", "tend.command.done")).toHaveLength(2);

    const { run: name } = await site.until("done", "same");
    await cluster.api.delete([{ kind: "Run", namespace: "default", name }]);
    await cluster.api.users.revoke("other");
    await site.send(run("same", "once"), theirs, run("same", "greet"), run("last", "once"));
    await site.until("done", "last");
    expect(book.words()).toEqual(["same", "same", "last"]);
    expect(await site.about("same", "tend.command.accepted")).toHaveLength(2);
    expect(await site.deadLetters(1)).toMatchObject([
      { problem: { code: "AlreadyExists" }, command: { name: "greet" } },
    ]);
  });

  test("that is bad goes to the dead-letter queue, with the reason and no token", async () => {
    const viewer = await tokenOf(cluster, "onlooker", "viewer");
    const bad: [object | string, string][] = [
      [JSON.stringify(run("cut", "greet")).slice(0, -1), "Syntax"],
      [run("verb", "greet", { command: "restart" }), "InvalidValue"],
      [run("misspelt", "greet", { token: undefined, Token: token }), "UnknownField"],
      [run("stranger", "greet", { token: "not-a-token-of-this-cluster" }), "Unauthenticated"],
      [run("viewer", "greet", { token: viewer }), "Denied"],
      [run("elsewhere", "greet", { namespace: "system" }), "Denied"],
      [run("typo", "gret"), "NotFound"],
      [{ id: "service", token, command: "deploy", name: "none", version: "1" }, "NotFound"],
    ];
    await site.send(...bad.map(([message]) => message));
    const letters = await site.deadLetters(bad.length);
    expect(letters.map(({ problem }) => problem.code)).toEqual(bad.map(([, code]) => code));
    expect(letters[4]).toMatchObject({
      user: "onlooker",
      problem: { message: expect.stringContaining("the role operator") },
      command: { id: "viewer", name: "greet" },
      headers: { "tend-code": "Denied" },
    });
    expect(await site.until("refused", "typo")).toMatchObject({
      problem: { remedy: expect.stringContaining("greet") },
    });
    expect(JSON.stringify([letters, await site.notices()]) + allLogs()).not.toMatch(/tend_\w{20}/);

    // Its id is not used up.
    await site.send(run("typo", "greet"));
    await site.until("done", "typo");
    expect(await site.status()).toMatchObject({ openCommands: 0 });
  });

  test("that is bad is kept, even if the dead-letter queue has been deleted", async () => {
    await broker.withChannel((channel) => channel.deleteQueue(DEAD_LETTERS));
    await site.send(run("homeless", "nothing"));
    await site.until("refused", "homeless");
    expect(await site.deadLetters(1)).toMatchObject([{ id: "homeless" }]);
  });

  test("brings an Environment up and down", async () => {
    const book = await site.taskBook("make");
    const work = (word: string) => ({ taskBook: "make", vars: { word } });
    const resource = (name: string, dependsOn: string[]) => {
      const [provision, destroy] = [work(`+${name}`), work(`-${name}`)];
      return object("Resource", name, { environment: "staging", dependsOn, provision, destroy });
    };
    const objects = [object("Environment", "staging"), resource("db", []), resource("api", ["db"])];
    await cluster.api.apply({ objects });
    await site.configure({ events: ["environment/*"] });

    const up = { id: "raise", token, command: "up", name: "staging" };
    await site.send(up);
    expect(await site.until("done", "raise")).toMatchObject({ phase: "succeeded", done: 2 });
    await site.send({ ...up, id: "raze", command: "down" }, up);
    expect(await site.until("done", "raze")).toMatchObject({ phase: "succeeded", total: 2 });
    expect(book.words()).toEqual(["+db", "+api", "-api", "-db"]);
    expect(await site.about("raise", "tend.event.")).toMatchObject([
      { type: "tend.event.environment.started" },
      { type: "tend.event.environment.up" },
    ]);
  });

  test("deploys a version", async () => {
    const shop = new Shop(cluster);
    await shop.openDomain();
    await shop.versions("hello", { 1: {} });
    await cluster.api.apply({ objects: [object("Service", "hello", { domain: "shop" })] });
    shop.removeLater("hello");
    await expect.poll(async () => (await shop.status("hello")).traffic).toEqual({ 1: 100 });
    await shop.versions("hello", { "1.10": {} });
    await site.send(
      `{"id": "ship", "token": "${token}", "command": "deploy", "name": "hello", "version": 1.10}`,
    );
    expect(await site.until("done", "ship")).toMatchObject({ phase: "succeeded" });
    expect((await shop.status("hello")).traffic).toEqual({ "1.10": 100 });
  });

  test("waits in its queue while the cluster is paused after a restore", async () => {
    const book = await site.taskBook("later");
    const hold = new Tables().pauses.put(HOLD, newHold("admin", "yesterday"));
    await cluster.store("n1").commit({ guards: [], operations: [hold, TICK] });
    await site.untilDown(/restored from a backup/);
    await site.send(run("held", "later"));
    const queue = () => broker.withChannel((channel) => channel.checkQueue("tend.commands"));
    await expect.poll(queue).toMatchObject({ messageCount: 1, consumerCount: 0 });
    await cluster.tend(["resume"]);
    await site.until("done", "held");
    expect(book.words()).toEqual(["held"]);
  });
});

describe("nothing is lost", () => {
  const ids = (stem: string) => Array.from({ length: 6 }, (_, index) => `${stem}-${index}`);

  async function expectEachOnce(taskBook: string, all: string[], words: () => string[]) {
    for (const id of all) {
      expect(await site.until("done", id)).toMatchObject({ phase: "succeeded" });
      const steps = (await site.about(id)).map(({ type }) => type.replace("tend.command.", ""));
      expect(steps.join(" ")).toMatch(/^accepted (progress )*done$/);
    }
    expect(words()).toEqual(all);
    expect(await site.runsOf(taskBook)).toHaveLength(all.length);
    const refusals = (await site.notices()).filter(({ type }) => type === "tend.command.refused");
    expect(refusals.filter(({ commandid }) => all.includes(commandid))).toEqual([]);
  }

  test("when a leader has died just before a command's call, or just after", async () => {
    const book = await site.taskBook("cut");
    const operations = ["before", "after"].map((id) => {
      const { digest } = readCommand(Buffer.from(JSON.stringify(run(id, "cut")))).outcome as Order;
      return new Tables().openCommands.put(commandKey("pipeline", id), {
        ...{ id, user: "pipeline", command: "run", namespace: "default", name: "cut" },
        ...{ serial: id, work: `cut-${id}`, digest, messageDigest: "", stage: "begun" },
        receivedAt: new Date().toISOString(),
      });
    });
    await cluster.store("n1").commit({ guards: [], operations: [...operations, TICK] });
    await cluster.api.create(
      object("Run", "cut-after", { taskBook: "cut", vars: { word: "after" } }),
    );
    await site.until("done", "after");
    await site.send(run("after", "cut"), run("before", "cut"));
    await expectEachOnce("cut", ["after", "before"], book.words);
  });

  test("when the broker is killed, though retention takes the Events meanwhile", async () => {
    const book = await site.taskBook("outage");
    await site.configure({}, { events: { keep: 2 } });
    book.hold();
    await site.send(...ids("outage").map((id) => run(id, "outage")));
    await expect.poll(() => site.runsOf("outage"), { interval: 5 }).not.toEqual([]);
    await broker.kill();
    await site.untilDown(/ECONNREFUSED/);

    book.release();
    for (let number = 0; number < 20; number++) {
      await cluster.api.emit({ type: "shop/sold", data: fromPlain({ number }) });
    }
    await cluster.api.emit({ type: "other/thing" });
    await expect
      .poll(async () => (await cluster.api.list({ kind: "Event" })).items)
      .toHaveLength(2);
    expect((await site.status())?.waitingNotices).toBeGreaterThanOrEqual(20);

    await broker.start();
    await expectEachOnce("outage", ids("outage"), book.words);
    const events = (await site.notices()).filter(({ type }) => /event\.(shop|other)/.test(type));
    expect(events.map(({ data }) => data.data?.number)).toEqual([...Array(20).keys()]);
  }, 180_000);

  test("when the leader is killed, and the quorum with it", async () => {
    const leader = await cluster.leader();
    const [second = "", survivor = ""] = NODES.filter((node) => node !== leader);
    const book = await site.taskBook("failover", survivor);
    const commands = ids("failover").map((id) => run(id, "failover"));
    await site.configure();
    book.hold();
    await site.send(...commands.slice(0, 4));
    await expect.poll(() => site.runsOf("failover"), { interval: 5 }).not.toEqual([]);
    process.kill(cluster.pid(leader), "SIGKILL");
    await Promise.all([leader, second].map((node) => cluster.dev("kill", node)));
    await site.send(...commands.slice(4), ...commands);

    await cluster.dev("start", second);
    book.release();
    await site.send(run("end", "missing"));
    expect(await site.until("refused", "end")).toMatchObject({ user: "pipeline" });
    await expectEachOnce("failover", ids("failover"), book.words);
  }, 180_000);
});
