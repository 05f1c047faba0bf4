import { Activity, BookOpenText, Boxes, CalendarClock, Play, Server, Split } from "lucide-preact";
import type { LucideIcon } from "lucide-preact";
import type { FunctionComponent } from "preact";
import { pathOf, type Address } from "../api/objects.ts";
import { CronJobList, CronJobPage } from "../views/cron-jobs.tsx";
import { EnvironmentList } from "../views/environments/list.tsx";
import { EnvironmentPage } from "../views/environments/page.tsx";
import { EventList } from "../views/events.tsx";
import { NodeList } from "../views/nodes/list.tsx";
import { NodePage } from "../views/nodes/page.tsx";
import { RunList } from "../views/runs/list.tsx";
import { RunPage } from "../views/runs/page.tsx";
import { ServiceList } from "../views/services/list.tsx";
import { ServicePage } from "../views/services/page.tsx";
import { TaskBookList } from "../views/task-books/list.tsx";
import { TaskBookPage } from "../views/task-books/page.tsx";

/** A kind that has views of its own. */
export interface Section {
  plural: string;
  title: string;
  icon: LucideIcon;
  /** What is pressed after `g`. */
  key: string;
  isGlobal?: boolean;
  List: FunctionComponent<{ namespace: string }>;
  Page?: FunctionComponent<Address>;
}

export const SECTIONS: Section[] = [
  {
    plural: "nodes",
    title: "Nodes",
    icon: Server,
    key: "n",
    isGlobal: true,
    List: NodeList,
    Page: NodePage,
  },
  { plural: "runs", title: "Runs", icon: Play, key: "r", List: RunList, Page: RunPage },
  {
    plural: "taskbooks",
    title: "TaskBooks",
    icon: BookOpenText,
    key: "t",
    List: TaskBookList,
    Page: TaskBookPage,
  },
  {
    plural: "cronjobs",
    title: "CronJobs",
    icon: CalendarClock,
    key: "c",
    List: CronJobList,
    Page: CronJobPage,
  },
  {
    plural: "services",
    title: "Services",
    icon: Split,
    key: "s",
    List: ServiceList,
    Page: ServicePage,
  },
  {
    plural: "environments",
    title: "Environments",
    icon: Boxes,
    key: "e",
    List: EnvironmentList,
    Page: EnvironmentPage,
  },
  { plural: "events", title: "Events", icon: Activity, key: "v", List: EventList },
];

export function pathOfSection({ plural, isGlobal }: Section, namespace: string): string {
  return pathOf(plural, isGlobal ? {} : { namespace });
}
