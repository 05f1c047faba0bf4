import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { writeFiles } from "../../support/temporary.ts";
import type { Servers } from "./servers.ts";

/** Each host is asked for after the one before, so that a failure leaves those made. */
const configuration = (socket: string) => `
variable "third" { type = string }
locals { order = "curl --silent --show-error --fail --unix-socket ${socket} -X POST http://cloud" }
resource "terraform_data" "first" {
  for_each = toset(["n1", "n2"])
  provisioner "local-exec" { command = "\${local.order}/\${each.key}" }
}
resource "terraform_data" "third" {
  triggers_replace = var.third
  depends_on       = [terraform_data.first]
  provisioner "local-exec" { command = "\${local.order}/\${var.third}" }
}
output "hosts" { value = ["n1", { ssh = "n2" }, { ssh = "deploy@\${var.third}", name = var.third }] }
`;

/** A provider of throwaway hosts, and in `hosts/` an OpenTofu folder that orders three of them. */
export async function openCloud(servers: Servers, prepare: (name: string) => Promise<unknown>) {
  const socket = join(servers.folder, "cloud.sock");
  const cloud = { started: [] as string[], soldOut: [] as string[], close: () => server.close() };
  const server = createServer(({ url = "" }, response) => {
    const name = url.slice(1);
    if (cloud.soldOut.includes(name)) return void response.writeHead(503).end();
    cloud.started.push(name);
    servers
      .provide(name)
      .then(() => prepare(name))
      .then(
        () => response.end(),
        (error: unknown) => {
          console.error(error);
          response.writeHead(500).end();
        },
      );
  });
  await once(server.listen(socket), "listening");
  writeFiles(servers.folder, { "hosts/main.tf": configuration(socket) });
  return cloud;
}
