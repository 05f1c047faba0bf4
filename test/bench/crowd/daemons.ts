// A process of many whole daemons. Each joins with a token, and then runs as any other does.
import { joinCluster } from "../../../daemon/identity/joining.ts";
import { decodeToken } from "../../../daemon/identity/token.ts";
import { runDaemon } from "../../../daemon/daemon.ts";

export interface Newcomer {
  token: string;
  folder: string;
  name: string;
  address: string;
  port: number;
}

process.on("disconnect", () => process.kill(process.pid, "SIGKILL"));
process.on("message", ({ token, folder, ...place }: Newcomer) => {
  void joinCluster(decodeToken(token), folder, place).then(() => {
    process.send!("joined");
    return runDaemon(folder, new AbortController().signal);
  });
});
