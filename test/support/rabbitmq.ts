import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { connect, credentials, type ConfirmChannel, type GetMessage } from "amqplib";
import { afterAll, beforeAll, vi } from "vitest";
import { findFreePorts } from "../../cli/dev/ports.ts";
import { condaEnvironment, FETCH_TIMEOUT_MS } from "./conda.ts";
import { selfSigned } from "./self-signed.ts";
import { makeFolder, removeFolder } from "./temporary.ts";

/** Erlang's port mapper listens there, whatever else it is told. */
const HOST = "127.0.0.1";
export const LOGIN = { username: "tend", password: "p@ss/w%41rd:of-the-broker" };

/** A real RabbitMQ, with all its ports on loopback and all its files in one folder. */
export class TestBroker {
  readonly folder = makeFolder();
  url = "";
  secureUrl = "";
  /** Nothing listens there. */
  deadUrl = "";
  ca = "";
  private prefix = "";
  private env: Record<string, string> = {};
  private server: ChildProcess | undefined;
  private mapper: ChildProcess | undefined;

  async prepare() {
    const { folder } = this;
    this.prefix = await condaEnvironment("rabbitmq-server");
    const port = await findFreePorts(HOST, 1);
    const { key, cert } = selfSigned(folder, HOST);
    this.url = `amqp://${HOST}:${port}`;
    this.secureUrl = `amqps://${HOST}:${port + 1}/%2F`;
    this.deadUrl = `amqp://${HOST}:${port + 4}`;
    this.ca = readFileSync(cert, "utf8");
    const settings = [
      `listeners.tcp.default = ${HOST}:${port}`,
      `listeners.ssl.default = ${HOST}:${port + 1}`,
      `ssl_options.certfile = ${cert}`,
      `ssl_options.keyfile = ${key}`,
      `default_user = ${LOGIN.username}`,
      `default_pass = ${LOGIN.password}`,
      "cluster_name = test",
    ];
    writeFileSync(join(folder, "rabbitmq.conf"), `${settings.join("\n")}\n`);
    this.env = {
      HOME: folder,
      LANG: "C.UTF-8",
      PATH: `${join(this.prefix, "bin")}:/usr/bin:/bin`,
      ERL_EPMD_ADDRESS: HOST,
      ERL_EPMD_PORT: `${port + 2}`,
      ERL_AFLAGS: "-start_epmd false -kernel inet_dist_use_interface {127,0,0,1}",
      RABBITMQ_DIST_PORT: `${port + 3}`,
      RABBITMQ_NODENAME: "test@localhost",
      RABBITMQ_CONFIG_FILE: join(folder, "rabbitmq.conf"),
      RABBITMQ_ENABLED_PLUGINS_FILE: join(folder, "plugins"),
      RABBITMQ_MNESIA_BASE: join(folder, "data"),
      RABBITMQ_LOG_BASE: join(folder, "log"),
      RABBITMQ_LOGS: "-",
      RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS: "+sbwt none +sbwtdcpu none +sbwtdio none",
      // Its script then becomes the broker, instead of being its parent.
      RUNNING_UNDER_SYSTEMD: "true",
    };
    this.mapper = spawn(join(this.prefix, "bin", "epmd"), { env: this.env, stdio: "ignore" });
  }

  async start() {
    if (this.server) return;
    const program = join(this.prefix, "lib", "rabbitmq", "sbin", "rabbitmq-server");
    const server = spawn(program, { env: this.env, cwd: this.folder });
    this.server = server;
    let printed = "";
    for (const stream of [server.stdout, server.stderr]) {
      stream.on("data", (text) => (printed = (printed + String(text)).slice(-10_000)));
    }
    const isUp = () => printed.includes("Server startup complete");
    await vi.waitUntil(() => isUp() || server.exitCode !== null, { timeout: 120_000 });
    if (!isUp()) throw new Error(`RabbitMQ did not start:\n${printed}`);
  }

  async kill() {
    await end(this.server);
    this.server = undefined;
  }

  async stop() {
    await this.kill();
    await end(this.mapper);
    removeFolder(this.folder);
  }

  async withChannel<Result>(use: (channel: ConfirmChannel) => Promise<Result>) {
    const login = credentials.plain(LOGIN.username, LOGIN.password);
    const connection = await connect(this.url, { credentials: login, noDelay: true });
    try {
      return await use(await connection.createConfirmChannel());
    } finally {
      await connection.close();
    }
  }

  /** Resolves once the broker has them on its disk. */
  send(queue: string, messages: (object | string)[]) {
    return this.withChannel(async (channel) => {
      for (const message of messages) {
        const text = typeof message === "string" ? message : JSON.stringify(message);
        const content = Buffer.isBuffer(message) ? message : Buffer.from(text);
        channel.sendToQueue(queue, content, { persistent: true });
      }
      await channel.waitForConfirms();
    });
  }

  /** Empties a queue. */
  take(queue: string) {
    return this.withChannel(async (channel) => {
      const messages: GetMessage[] = [];
      for (let next; (next = await channel.get(queue, { noAck: true }));) messages.push(next);
      return messages;
    });
  }
}

async function end(child: ChildProcess | undefined) {
  if (child?.kill("SIGKILL")) await once(child, "exit");
}

/** A broker for all the tests of a file. */
export function useBroker() {
  const broker = new TestBroker();
  beforeAll(async () => {
    await broker.prepare();
    await broker.start();
  }, FETCH_TIMEOUT_MS + 120_000);
  afterAll(() => broker.stop());
  return broker;
}
