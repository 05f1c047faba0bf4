// A generic instance: an HTTP server that is given one function, once, and then serves it.
import { setting } from "../settings.ts";
import { watchFetch } from "./decoded-bodies.ts";
import { createInstance } from "./instance.ts";
import { signerFrom } from "./parcel.ts";
import { warmUp } from "./warm-up.ts";

const BACKLOG = 4096;

const key = setting("TEND_KEY");
const signer = signerFrom(setting("TEND_SIGNER"));
const folder = setting("TEND_SCRATCH");
const address = { host: setting("HOST"), port: Number(setting("PORT")), backlog: BACKLOG };
delete process.env.TEND_KEY;

watchFetch();
await warmUp(folder);
process.on("unhandledRejection", (reason) => console.error("Unhandled rejection:", reason));
// The first process of a container has no default action for this signal.
process.on("SIGTERM", () => process.exit());
createInstance({ key, signer, folder }).listen(address);
