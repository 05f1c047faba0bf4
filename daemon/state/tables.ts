import type { CursorRecord, DeliveryRecord, TallyRecord } from "../automation/records.ts";
import type * as environments from "../environments/records.ts";
import type { CommandRecord, LedgerRecord, NoticeRecord } from "../bus/records.ts";
import type { BuildRecord } from "../functions/records.ts";
import type * as network from "../network/records.ts";
import type { TofuStateRecord } from "../opentofu/records.ts";
import type * as serving from "../services/records.ts";
import type { Capacity } from "../services/reports.ts";
import { CACHED } from "./records.ts";
import type * as records from "./records.ts";
import { Table } from "./table.ts";

/** The cluster's state, by the kind of record. */
export class Tables {
  readonly cluster = new Table<records.ClusterRecord>(`${CACHED}cluster/`);
  readonly head = new Table<records.HeadRecord>(`${CACHED}head/`);
  readonly turn = new Table<records.TurnRecord>(`${CACHED}turn/`);
  readonly objects = new Table<records.ObjectRecord>(`${CACHED}objects/`);
  readonly credentials = new Table<records.CredentialRecord>(`${CACHED}credentials/`);
  readonly statuses = new Table<object>(`${CACHED}statuses/`);
  readonly nodes = new Table<records.NodeRecord>(`${CACHED}nodes/`);
  readonly jobs = new Table<records.JobRecord>(`${CACHED}jobs/`);
  readonly results = new Table<records.ResultRecord>(`${CACHED}results/`);
  readonly applied = new Table<records.AppliedRecord>(`${CACHED}applied/`);
  readonly wills = new Table<records.WillRecord>(`${CACHED}wills/`);
  readonly partings = new Table<records.PartingRecord>(`${CACHED}partings/`);
  readonly heralds = new Table<records.HeraldRecord>(`${CACHED}heralds/`);
  readonly beacons = new Table<records.BeaconsRecord>(`${CACHED}beacons/`);
  readonly gates = new Table<records.GateRecord>(`${CACHED}gates/`);
  readonly slots = new Table<records.SlotsRecord>(`${CACHED}slots/`);
  readonly seats = new Table<records.SeatsRecord>(`${CACHED}seats/`);
  readonly stands = new Table<records.StandRecord>(`${CACHED}stands/`);
  readonly shares = new Table<records.ShareRecord>(`${CACHED}shares/`);
  readonly tofuStates = new Table<TofuStateRecord>(`${CACHED}tofu-states/`);
  readonly delegations = new Table<records.DelegationRecord>(`${CACHED}delegations/`);
  readonly syncs = new Table<records.SyncRecord>(`${CACHED}syncs/`);
  readonly pauses = new Table<records.PauseRecord>(`${CACHED}pauses/`);
  readonly rollouts = new Table<records.RolloutRecord>(`${CACHED}rollouts/`);
  readonly cursors = new Table<CursorRecord>(`${CACHED}cursors/`);
  readonly tallies = new Table<TallyRecord>(`${CACHED}tallies/`);
  readonly deliveries = new Table<DeliveryRecord>(`${CACHED}deliveries/`);
  readonly openCommands = new Table<CommandRecord>(`${CACHED}bus-open/`);
  readonly spentCommands = new Table<CommandRecord>(`${CACHED}bus-spent/`);
  readonly outbox = new Table<NoticeRecord>(`${CACHED}bus-outbox/`);
  readonly ledger = new Table<LedgerRecord>(`${CACHED}bus-ledger/`);
  readonly networks = new Table<network.NetworkRecord>(`${CACHED}networks/`);
  readonly members = new Table<network.MemberRecord>(`${CACHED}members/`);
  readonly setUps = new Table<network.SetUpRecord>(`${CACHED}set-ups/`);
  readonly services = new Table<network.ServiceRecord>(`${CACHED}services/`);
  readonly rosters = new Table<serving.RosterRecord>(`${CACHED}rosters/`);
  readonly attendances = new Table<serving.AttendanceRecord>(`${CACHED}attendances/`);
  readonly hostings = new Table<serving.HostingRecord>(`${CACHED}hostings/`);
  readonly capacities = new Table<Capacity>(`${CACHED}capacities/`);
  readonly drains = new Table<serving.DrainRecord>(`${CACHED}drains/`);
  readonly operations = new Table<environments.OperationsRecord>(`${CACHED}operations/`);
  readonly provisions = new Table<environments.ProvisionRecord>(`${CACHED}provisions/`);
  readonly discoveries = new Table<environments.DiscoveryRecord>(`${CACHED}discoveries/`);
  readonly builds = new Table<BuildRecord>(`${CACHED}builds/`);

  readonly tables: Table<unknown>[] = Object.values(this).filter(
    (part): part is Table<unknown> => part instanceof Table,
  );

  tableOf(key: string): Table<unknown> | undefined {
    return this.tables.find(({ prefix }) => key.startsWith(prefix));
  }
}
