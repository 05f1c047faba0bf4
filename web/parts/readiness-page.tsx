import type { ComponentChildren, VNode } from "preact";
import { pathOf, type Address, type Stored } from "../api/objects.ts";
import type { Remote } from "../api/use-remote.ts";
import { Page } from "./page.tsx";
import { Await } from "./states.tsx";
import { Readiness, readinessMessage } from "./status.tsx";

/** The page of an object that has a Ready condition. `list` is the title of its kind's list. */
export function ReadinessPage<Value extends { object: Stored }>(props: {
  list: string;
  address: Address;
  remote: Remote<Value>;
  children: (value: Value) => ComponentChildren;
}): VNode {
  const { list, address, remote } = props;
  const object = remote.value?.object;
  return (
    <Page
      title={address.name}
      within={{ label: list, path: pathOf(list.toLowerCase(), { namespace: address.namespace }) }}
      badges={object && <Readiness of={object} />}
      summary={object && readinessMessage(object)}
    >
      <Await remote={remote}>{props.children}</Await>
    </Page>
  );
}
