// A Runtime's run program, as its node deals with it. docs/runtimes.md has the interface.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { request, type IncomingMessage } from "node:http";
import type { Endpoint } from "../../../apis/address.ts";
import type { Isolation } from "../../../apis/kinds/service.ts";
import { messageOf, Problem } from "../../../apis/problem.ts";
import { formatDuration } from "../../../apis/schema/units.ts";
import { LONGEST_TIMER_MS, pause } from "../../../apis/waiting.ts";
import type { Language } from "../../functions/languages.ts";
import { describeEnd } from "../services/ending.ts";
import { LOOPBACK, PortClaim } from "../services/loopback-ports.ts";
import type { Program } from "../services/program-book.ts";
import type { Sandbox } from "./sandboxes.ts";

const START = { patienceMs: 30_000, pollMs: 10, pingMs: 2000 };
const MOST_ANSWER_CHARACTERS = 2000;
const [DONE, FORBIDDEN] = [204, 403];

export interface Fittings extends Pick<Program, "memory" | "cpu"> {
  /** Its place on a Network. */
  network?: Program["network"] & Endpoint;
}

export interface Code {
  artifact: Buffer;
  signature: string;
  env: Record<string, string | undefined>;
  timeoutMs: number;
}

export class Generic {
  readonly sandbox: Sandbox;
  endpoint: Endpoint | undefined;
  /** Only this daemon has it, so nobody else can hand it code. */
  private readonly key = randomBytes(32).toString("hex");
  private readonly claim = new PortClaim();

  constructor(sandbox: Sandbox) {
    this.sandbox = sandbox;
  }

  /** Returns once it answers. */
  async start(
    { run, signingKey, appFolder }: Language & { appFolder: string },
    { memory, cpu, network }: Fittings,
    isolation: Isolation,
  ): Promise<void> {
    const { sandbox } = this;
    const { host, port } = network ?? { host: LOOPBACK, port: await this.claim.takeFree() };
    const env = Object.entries({
      HOST: network ? "0.0.0.0" : LOOPBACK,
      PORT: `${port}`,
      TEND_KEY: this.key,
      TEND_SIGNER: signingKey,
      TEND_SCRATCH:
        isolation === "container" ? "/tmp" : (await sandbox.makeFolder("scratch")).source,
    });
    this.endpoint = { host, port };
    await sandbox.start({ command: run, appFolder, env, memory, cpu, network, mounts: [] });

    const giveUpAt = performance.now() + START.patienceMs;
    while (!(await this.isAnswering(START.pingMs))) {
      if (!sandbox.isRunning) throw failure(await describeEnd(sandbox.log));
      if (performance.now() > giveUpAt) {
        throw failure(`it did not answer a ping within ${formatDuration(START.patienceMs)}`);
      }
      await pause(START.pollMs);
    }
  }

  isAnswering(withinMs: number): Promise<boolean> {
    return this.ask([], withinMs).then(
      ({ status }) => status === DONE,
      () => false,
    );
  }

  /** Returns false if it refuses the code as not the cluster's. */
  async specialise({ artifact, ...terms }: Code, withinMs: number): Promise<boolean> {
    const body = [Buffer.from(`${JSON.stringify(terms)}\n`), artifact];
    const { status, text } = await this.ask(body, withinMs).catch(async (error: unknown) => {
      if ((error as Error).name === "AbortError") {
        throw failure(`its code did not load within ${formatDuration(withinMs)}`);
      }
      await pause(START.pollMs);
      throw failure(
        this.sandbox.isRunning ? messageOf(error) : await describeEnd(this.sandbox.log),
      );
    });
    if (status === DONE || status === FORBIDDEN) return status === DONE;
    throw failure(`its code does not load: ${text.trim()}`);
  }

  /** Returns once the program has ended. The rest is cleared up meanwhile. */
  async end(graceMs = 0): Promise<void> {
    await this.sandbox.kill(graceMs);
    this.claim.release();
    void this.sandbox.clear();
  }

  private async ask(body: Buffer[], withinMs: number): Promise<{ status: number; text: string }> {
    const length = body.reduce((sum, part) => sum + part.length, 0);
    const sent = request({
      ...this.endpoint,
      method: length > 0 ? "POST" : "GET",
      headers: { "tend-key": this.key, "content-length": length },
      agent: false,
      signal: AbortSignal.timeout(Math.min(withinMs, LONGEST_TIMER_MS)),
    });
    sent.on("error", () => undefined).setNoDelay();
    for (const part of body) sent.write(part);
    const [response] = (await once(sent.end(), "response")) as [IncomingMessage];
    let text = "";
    for await (const chunk of response.setEncoding("utf8")) {
      text += chunk as string;
      if (text.length > MOST_ANSWER_CHARACTERS) break;
    }
    return { status: response.statusCode ?? 0, text };
  }
}

function failure(message: string): Problem {
  return new Problem({ code: "StepFailed", message, remedy: 'See "tend function logs".' });
}
