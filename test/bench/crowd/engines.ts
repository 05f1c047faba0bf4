// The thread in which all engines of a process live. They share code, and no state of a node.
import { parentPort } from "node:worker_threads";
// @ts-expect-error -- `bundle.ts` turns that file into this function
import { startEngine } from "../../../daemon/agent/engine-worker.ts";

parentPort!.on("message", ({ port, workerData }) => startEngine(port, workerData));
