import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { toPlain } from "../../apis/values/plain.ts";
import type { TestCluster } from "../support/cluster.ts";
import { object } from "../support/manifests.ts";
import { LOGIN, type TestBroker } from "../support/rabbitmq.ts";
import { temporaryFolder } from "../support/temporary.ts";

export const [COMMANDS, DEAD_LETTERS] = ["tend.commands", "tend.dead-letters"];
const LISTENER = "listener";

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- whatever was published
type Json = Record<string, any>;

/** A cluster and a broker, as another program on that broker sees them. */
export class BusSite {
  readonly cluster: TestCluster;
  readonly broker: TestBroker;
  /** By id, in the order in which each first came. */
  private readonly heard = new Map<string, { text: string; properties: object }>();
  private readonly changed: string[] = [];

  constructor(cluster: TestCluster, broker: TestBroker) {
    this.cluster = cluster;
    this.broker = broker;
  }

  configure(bus: object = {}, rest: object = {}) {
    const usual = { url: this.broker.url, secret: "bus", events: ["shop/*", "run/*"] };
    const config = object("Config", "default", { bus: { ...usual, ...bus }, ...rest });
    return this.cluster.api.apply({ objects: [config] });
  }

  setLogin(values: object = LOGIN) {
    const spec = { target: { nodes: [] }, values };
    const secret = object("Secret", "bus", spec, { namespace: "system" });
    return this.cluster.api.apply({ objects: [secret] });
  }

  async status() {
    return (await this.cluster.api.status()).bus;
  }

  untilConnected(broker = this.broker.url) {
    return expect.poll(() => this.status()).toMatchObject({ isConnected: true, broker });
  }

  untilDown(reason: string | RegExp) {
    return expect.poll(async () => (await this.status())?.reason).toMatch(reason);
  }

  listen() {
    return this.broker.withChannel(async (channel) => {
      await channel.assertQueue(LISTENER, { durable: true });
      await channel.bindQueue(LISTENER, "tend.events", "#");
    });
  }

  send(...commands: (object | string)[]) {
    return this.broker.send(COMMANDS, commands);
  }

  /** All so far, without repeats, each of which must be the same as the first. */
  async notices(): Promise<Json[]> {
    for (const { content, properties, fields } of await this.broker.take(LISTENER)) {
      const [text, id] = [content.toString(), String(properties.messageId)];
      const earlier = this.heard.get(id);
      if (!earlier) this.heard.set(id, { text, properties: { ...properties, ...fields } });
      else if (!id.endsWith(".refused") && earlier.text !== text) this.changed.push(id);
    }
    expect(this.changed).toEqual([]);
    return Array.from(this.heard.values(), (it) => ({ ...JSON.parse(it.text), ...it }));
  }

  async about(commandId: string, type = "tend.command.") {
    return (await this.notices()).filter(
      (it) => it["commandid"] === commandId && it["type"].startsWith(type),
    );
  }

  /** The data of its first notice of a type, once there is one. */
  async until(step: string, commandId: string): Promise<Json> {
    const isWanted = (it: Json) => it["type"] === `tend.command.${step}`;
    const told = async () => (await this.about(commandId)).map(({ text }) => text).join("\n");
    await expect.poll(told, { timeout: 40_000, interval: 100 }).toContain(`"tend.command.${step}"`);
    return (await this.about(commandId)).find(isWanted)?.["data"];
  }

  async deadLetters(count: number): Promise<Json[]> {
    const letters: Json[] = [];
    const take = async () => {
      for (const { content, properties } of await this.broker.take(DEAD_LETTERS)) {
        letters.push({ ...JSON.parse(content.toString()), headers: properties.headers });
      }
      return letters.length;
    };
    await expect.poll(take).toBeGreaterThanOrEqual(count);
    return letters;
  }

  /** A TaskBook that notes its `word`, and then waits for as long as it is held. */
  async taskBook(name: string, node = "n1") {
    const folder = temporaryFolder();
    const [noted, gate] = [join(folder, "noted"), join(folder, "gate")];
    const steps = [
      { shell: `echo {{ word }} >> ${noted}` },
      { shell: `while [ -s ${gate} ]; do sleep 0.05; done`, timeout: "2m" },
    ];
    const spec = { mode: "manual", target: { nodes: [node] }, vars: { word: "-" }, steps };
    await this.cluster.api.apply({ objects: [object("TaskBook", name, spec)] });
    writeFileSync(noted, "");
    return {
      words: () => readFileSync(noted, "utf8").split("\n").slice(0, -1),
      hold: () => writeFileSync(gate, "held"),
      release: () => writeFileSync(gate, ""),
    };
  }

  async runsOf(taskBook: string) {
    const { items } = await this.cluster.api.list({ kind: "Run" });
    return items
      .map(({ spec }) => toPlain(spec) as Json)
      .filter((it) => it["taskBook"] === taskBook);
  }
}
