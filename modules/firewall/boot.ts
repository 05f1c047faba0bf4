// Loads a table at boot, with a unit of its own, so that /etc/nftables.conf stays its owner's.
import type { Host } from "../../engine/module/index.ts";
import { claimFile, claimLink, managedText, type FacetClaim } from "../system/files.ts";
import { replacing } from "./script.ts";

const UNITS = "/etc/systemd/system";

/** Null rules are a table that is not to be loaded. */
export function claimBoot(id: string, rules: string | null, host: Host): FacetClaim[] {
  const name = id.replace(" ", "-");
  const script = `/etc/nftables/tend-${name}.nft`;
  const unit = `tend-nftables-${name}.service`;
  const ifLoaded = (text: string): string | null => (rules === null ? null : text);
  return [
    ...claimFile(script, ifLoaded(managedText([replacing(id, rules)])), host),
    ...claimFile(`${UNITS}/${unit}`, ifLoaded(managedText([unitOf(id, script)])), host),
    ...claimLink(`${UNITS}/sysinit.target.wants/${unit}`, ifLoaded(`${UNITS}/${unit}`), host),
  ];
}

/** It follows nftables.service, whose usual first act is to flush every table. */
function unitOf(id: string, script: string): string {
  return `[Unit]
Description=The nftables table ${id}
DefaultDependencies=no
After=nftables.service
Wants=network-pre.target
Before=network-pre.target

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/usr/sbin/nft --file ${script}

[Install]
WantedBy=sysinit.target
`;
}
