import type { ComponentChildren, VNode } from "preact";
import { listOf } from "../../api/objects.ts";
import { ObjectLink } from "../../parts/links.tsx";
import { Facts, Tags } from "../../parts/page.tsx";
import { Panel } from "../../parts/panel.tsx";
import { Notice } from "../../parts/states.tsx";
import { Status } from "../../parts/status.tsx";
import { When } from "../../parts/time.tsx";
import { Manifest } from "../objects/manifest.tsx";
import { Standing } from "./graph.tsx";
import type { Part } from "./parts.ts";

const REMARKS: Partial<Record<Part["sort"], string>> = {
  external: "tend does not provision this.",
  stranger: "The Environment's discover steps found this, and no Resource stands for it.",
};

export function PartPanel(props: {
  part: Part;
  parts: Part[];
  onChoose: (id: string) => void;
}): VNode {
  const { part, parts, onChoose } = props;
  const { metadata, spec, status } = part.resource ?? {};
  const namespace = metadata?.namespace;
  const tags = listOf(spec?.tags);
  const buttons = (others: Part[]): ComponentChildren =>
    others.length > 0 && (
      <span class="spaced">
        {others.map(({ id, name }) => (
          <button key={id} class="link" onClick={() => onChoose(id)}>
            {name}
          </button>
        ))}
      </span>
    );
  return (
    <Panel
      title={
        part.resource ? (
          <ObjectLink plural="resources" namespace={namespace} name={part.name} />
        ) : (
          part.name
        )
      }
      badges={<Standing of={part} />}
      onClose={() => onChoose("")}
    >
      {part.description && <p>{part.description}</p>}
      {REMARKS[part.sort] && <p class="muted">{REMARKS[part.sort]}</p>}
      {status?.reason && <Notice problem={{ message: status.reason }} />}
      <Facts
        asRows
        of={{
          Environment: part.sort === "foreign" && (
            <ObjectLink plural="environments" namespace={namespace} name={spec?.environment} />
          ),
          Since: status?.since && <When at={status.since} />,
          "Last run": status?.run && (
            <ObjectLink plural="runs" namespace={namespace} name={status.run} />
          ),
          Needs: buttons(parts.filter(({ id }) => part.needs.includes(id))),
          "Needed by": buttons(parts.filter(({ needs }) => needs.includes(part.id))),
          Endpoints: status?.endpoints?.map(({ endpoint, health }) => (
            <div key={endpoint}>
              <code>{endpoint}</code> <Status of={health} />
            </div>
          )),
          Tags: tags.length > 0 && <Tags of={tags} />,
        }}
      />
      {part.resource && status?.outputs !== undefined && (
        <>
          <h3>Outputs</h3>
          <Manifest key={part.id} of={part.resource} only={["status", "outputs"]} />
        </>
      )}
    </Panel>
  );
}
