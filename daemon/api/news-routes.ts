// What nodes tell the cluster unasked, and the Beacons that have them do so.
import { Agents } from "../../apis/generated/tend/v1alpha/nodes_pb.ts";
import { Allowance } from "../access/allowance.ts";
import { postingsOf } from "../beacons/postings.ts";
import { recordStandings } from "../beacons/standings.ts";
import { raiseNodeNews } from "../objects/node-news.ts";
import type { State } from "../state/state.ts";
import { unary, type Route } from "./route.ts";

export function newsRoutes(state: State): Route[] {
  const events = new Allowance();
  const reports = new Allowance();
  return [
    unary(Agents.method.raise, async (news, { caller }) => {
      events.spend(caller.name, { perSecond: 20, burst: 100 });
      await raiseNodeNews(state, caller.name, news);
      return {};
    }),

    unary(Agents.method.fetchBeacons, async (_, { caller }) => {
      await state.sync();
      return { postings: JSON.stringify(postingsOf(state.world, caller.name)) };
    }),

    unary(Agents.method.reportBeacons, async (report, { caller }) => {
      reports.spend(caller.name, { perSecond: 5, burst: 20 });
      await recordStandings(state, caller.name, report);
      return {};
    }),
  ];
}
