// Tells systemd that the daemon is ready, and that its main thread still turns.
import { execFile } from "node:child_process";
import { pause } from "../apis/waiting.ts";
import type { Log } from "./log.ts";

const VARIABLES = ["NOTIFY_SOCKET", "WATCHDOG_USEC", "WATCHDOG_PID"];
const SEND_TIMEOUT_MS = 10_000;
const PINGS_IN_A_PERIOD = 4;

/** Outside a unit of `Type=notify`, it does nothing. */
export class ServiceManager {
  private readonly socket = process.env["NOTIFY_SOCKET"];
  private readonly watchdogMs = Number(process.env["WATCHDOG_USEC"]) / 1000;
  private readonly log: Log;

  constructor(log: Log) {
    this.log = log;
    // etcd, and whatever a step starts, would otherwise speak for the unit.
    for (const name of VARIABLES) Reflect.deleteProperty(process.env, name);
  }

  /** Node has no datagram sockets of that kind, so systemd's own tool sends it. */
  tell(message: "READY=1" | "WATCHDOG=1"): Promise<void> {
    if (this.socket === undefined) return Promise.resolve();
    const env = { PATH: process.env["PATH"], NOTIFY_SOCKET: this.socket };
    return new Promise((resolve) => {
      execFile("systemd-notify", [message], { env, timeout: SEND_TIMEOUT_MS }, (error) => {
        if (error) this.log.warn({ reason: error.message }, "cannot notify systemd");
        resolve();
      });
    });
  }

  /** It does not go by the store or the peers: a restart would mend neither. */
  async feedWatchdog(signal: AbortSignal): Promise<void> {
    while (this.watchdogMs > 0 && !signal.aborted) {
      await this.tell("WATCHDOG=1");
      await pause(this.watchdogMs / PINGS_IN_A_PERIOD, signal);
    }
  }
}
