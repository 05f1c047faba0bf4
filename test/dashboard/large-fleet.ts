// A thousand daemons do not fit on one machine, so this plays a control peer that has them. It
// serves the real page, and streams in the REST API's shapes.
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { noSteps, type StepReport } from "../../apis/report.ts";
import { Assets } from "../../daemon/dashboard/assets.ts";

export const NODES = Array.from({ length: 1000 }, (_, index) => `host-${index + 1}`);
export const STEPS = 100;
export const RUN_PATH = "/ui/namespaces/default/runs/wide";

const FACTS = Object.fromEntries(
  NODES.slice(0, 60).map((_, index) => [`fact_${index}`, "x".repeat(30)]),
);
const ANSWERS: Record<string, object> = {
  "/ui/session": { token: "any" },
  "/api/v1/whoami": { user: "admin", grants: [{ role: "viewer", namespace: "default" }] },
  "/api/v1/status": { answeredBy: "host-1", leader: "host-1", store: { hasQuorum: true } },
};

export class LargeFleet {
  private readonly assets = new Assets();
  private readonly streams = new Map<string, ServerResponse>();
  private readonly server = createServer(async ({ url = "" }, response) => {
    const [path] = url.split("?");
    const name = path.split("/").at(-1)!;
    if (["watch", "report", "logs"].includes(name)) return this.begin(name, response);
    if (path.startsWith("/api/") || path in ANSWERS)
      return response.end(JSON.stringify(ANSWERS[path] ?? {}));
    const asset = this.assets.respond(name, new Headers());
    response.writeHead(200, [...asset.headers].flat()).end(await asset.text());
  });

  /** Gives the URL that opens a path signed in. */
  async start() {
    await once(this.server.listen(0, "127.0.0.1"), "listening");
    const { port } = this.server.address() as AddressInfo;
    return (path: string) => `http://127.0.0.1:${port}${path}#code=any`;
  }

  stop() {
    this.server.close().closeAllConnections();
  }

  setHealth(name: string, health: string) {
    const status = { health, zone: `zone-${NODES.indexOf(name) % 5}`, facts: FACTS };
    const object = { kind: "Node", metadata: { name }, spec: { roles: ["work"] }, status };
    this.send("watch", { type: "modified", object });
  }

  /** Has nodes end their parts of the run, at the step that fails if one does. */
  finish(names: string[], failing?: number) {
    const reportOf = (name: string) => ({
      ...noSteps(),
      status: failing === undefined ? "succeeded" : "failed",
      steps: Array.from({ length: failing ?? STEPS }, (_, index): StepReport => ({
        name: `file /etc/app/${name}/part-${index + 1}.conf`,
        status: index + 1 === failing ? "failed" : index % 7 === 0 ? "changed" : "unchanged",
      })),
    });
    this.report(names, reportOf);
  }

  private report(names: string[], reportOf: (name: string) => object) {
    const nodes = Object.fromEntries(names.map((name) => [name, reportOf(name)]));
    this.send("report", { namespace: "default", taskBook: "wide", status: "running", nodes });
  }

  private begin(stream: string, response: ServerResponse) {
    this.streams.set(stream, response.writeHead(200, { "content-type": "text/event-stream" }));
    response.write(":\n\n");
    if (stream === "report")
      this.report(NODES, () => ({ ...noSteps(), status: "pending", steps: [] }));
    if (stream !== "watch") return;
    for (const name of NODES) this.setHealth(name, "alive");
    this.send("watch", { type: "synced" });
  }

  private send(stream: string, data: object) {
    this.streams.get(stream)!.write(`data: ${JSON.stringify(data)}\n\n`);
  }
}
