// What is published, as CloudEvents 1.0 in their JSON form.
import { Event } from "../../apis/kinds/event.ts";
import { printJsonLine } from "../../apis/manifests/print.ts";
import { mapFromPlain } from "../../apis/values/plain.ts";
import { mapScalars, Verbatim, type Value } from "../../apis/values/value.ts";
import type { ObjectRecord } from "../state/records.ts";
import { specIn } from "../state/world.ts";
import type { CommandRecord, NoticeRecord } from "./records.ts";
import { WORK_FIELDS, type Standing } from "./work.ts";

export const CLOUD_EVENT_TYPE = "application/cloudevents+json";

export interface News {
  /** The same news has the same id, whichever leader tells it and however often. */
  id: string;
  type: string;
  subject?: string;
  time?: string;
  commandId?: string;
  data: object;
}

export function noticeOf(cluster: string, news: News): NoticeRecord {
  const { id, subject, time = new Date().toISOString(), commandId, data } = news;
  const type = `tend.${news.type}`;
  const cloudEvent = {
    specversion: "1.0",
    id,
    source: `/tend/${cluster}`,
    type,
    subject,
    time,
    commandid: commandId,
    datacontenttype: "application/json",
    data,
  };
  return { id, type, commandId, text: printJsonLine(mapFromPlain(cloudEvent)) };
}

export function newsOfCommand(
  record: CommandRecord,
  step: "accepted" | "progress" | "done",
  standing?: Standing,
): News {
  const { id, user, command, namespace, name, serial, work, progress } = record;
  return {
    id: `${serial}.${step}${step === "progress" ? `.${progress?.number ?? 0}` : ""}`,
    type: `command.${step}`,
    subject: `${namespace}/${name}`,
    commandId: id,
    data: { id, user, command, namespace, name, [WORK_FIELDS[command]]: work, ...standing },
  };
}

export function newsOfEvent(event: ObjectRecord, cause: CommandRecord | undefined): News {
  const { uuid, namespace, name, labels, createdAt } = event.metadata;
  const { type, summary, node, data } = specIn(Event, event);
  return {
    id: uuid,
    type: `event.${type.replaceAll("/", ".")}`,
    subject: `${namespace ?? ""}/${name}`,
    time: createdAt,
    commandId: cause?.id,
    data: {
      namespace,
      name,
      type,
      summary,
      node,
      labels,
      data: data && mapScalars(data, unmarked),
    },
  };
}

/** No consumer renders it, so text needs no mark against that. */
function unmarked(scalar: Value): Value {
  return scalar instanceof Verbatim ? scalar.text : scalar;
}
