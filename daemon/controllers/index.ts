import { setMaxListeners } from "node:events";
import type { Log } from "../log.ts";
import { rollForward } from "../state/change-set.ts";
import { beaconsController } from "./beacons.ts";
import { busLinkController } from "./bus-link.ts";
import { busNoticesController } from "./bus-notices.ts";
import { runController, type Leadership } from "./controller.ts";
import { cronJobsController } from "./cron-jobs.ts";
import { delegationsController } from "./delegations.ts";
import { deliveriesController } from "./deliveries.ts";
import { environmentsController } from "./environments.ts";
import { functionsController } from "./functions.ts";
import { gossipKeysController } from "./gossip-keys.ts";
import { jobsController } from "./jobs.ts";
import { networksController } from "./networks.ts";
import { nodeGroupsController } from "./node-groups.ts";
import { nodesController } from "./nodes.ts";
import { pausesController } from "./pauses.ts";
import { quotaController } from "./quota.ts";
import { repositoriesController } from "./repositories.ts";
import { retentionController } from "./retention.ts";
import { runsController } from "./runs.ts";
import { scalingController } from "./scaling.ts";
import { secretsController } from "./secrets.ts";
import { servicesController } from "./services.ts";
import { taskBooksController } from "./task-books.ts";
import { triggersController } from "./triggers.ts";
import { upkeepController } from "./upkeep.ts";
import { vaultController } from "./vault.ts";
import { zonesController } from "./zones.ts";

const CONTROLLERS = [
  runsController,
  jobsController,
  delegationsController,
  taskBooksController,
  cronJobsController,
  triggersController,
  deliveriesController,
  busNoticesController,
  busLinkController,
  pausesController,
  nodesController,
  nodeGroupsController,
  beaconsController,
  networksController,
  zonesController,
  servicesController,
  scalingController,
  functionsController,
  environmentsController,
  secretsController,
  repositoriesController,
  vaultController,
  retentionController,
  upkeepController,
  quotaController,
  gossipKeysController,
];

/** Does the leader's work until its term ends. */
export async function lead(leadership: Leadership, log: Log): Promise<void> {
  const { state, term } = leadership;
  setMaxListeners(0, term.signal);
  const reconcile = async (): Promise<void> => {
    // The cache must show all that the last leader wrote, which may need a set rolled forward.
    await state.sync();
    const controllers = CONTROLLERS.map((create) => create(leadership));
    await Promise.all(controllers.map((controller) => runController(controller, leadership, log)));
  };
  await Promise.all([rollForward(state, term, log), reconcile()]);
}
