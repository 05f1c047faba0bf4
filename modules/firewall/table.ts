// A live nftables table.
import { Problem } from "../../apis/problem.ts";
import type { Change, ChangeView, Host, ResourceKind } from "../../engine/module/index.ts";
import { Receipts } from "../system/receipts.ts";
import { failureOfTool, tryTool } from "../system/tools.ts";
import { placedInRules, replacing, rulesInListing } from "./script.ts";

export interface TableState {
  /** As they were written, if the table is as tend loaded it. Otherwise as nft lists them. */
  rules: string;
  /** What the table was before someone changed it. */
  loaded?: Loaded;
}

interface Loaded {
  written: string;
  listed: string;
}

const receipts = new Receipts<Loaded>("nftables");

export const TABLE: ResourceKind<TableState> = {
  name: "nftables",
  read,
  write,
  view,
};

/** Has nft and the kernel try the rules, in a transaction that is never committed. */
export async function checkRules(id: string, rules: string, host: Host): Promise<void> {
  if (receipts.read(id)?.written !== rules) await submit(["--check"], replacing(id, rules), host);
}

async function read(id: string, host: Host): Promise<TableState | null> {
  const listed = await list(id, host);
  if (listed === null) return null;
  const loaded = receipts.read(id);
  if (!loaded) return { rules: listed };
  return loaded.listed === listed ? { rules: loaded.written } : { rules: listed, loaded };
}

async function list(id: string, host: Host): Promise<string | null> {
  const result = await tryTool(["nft", "--stateless", "list", "table", ...id.split(" ")], host);
  if (result.rc !== 0 && result.stderr.includes("No such file or directory")) return null;
  if (result.rc !== 0) throw new Problem(failureOfTool("nft", result));
  if (!result.isCut) return rulesInListing(result.stdout);
  throw new Problem({
    code: "LimitExceeded",
    message: `the table ${id} is too large to compare`,
    remedy: "Keep its largest sets in another table.",
  });
}

async function write({ id, after }: Change<TableState>, host: Host): Promise<void> {
  await submit([], replacing(id, after?.rules ?? null), host);
  const listed = after && (await list(id, host));
  const readsAsItIs = listed === after?.rules && !after.loaded;
  if (!after || listed === null || readsAsItIs) receipts.remove(id);
  else receipts.write(id, after.loaded ?? { written: after.rules, listed });
}

async function submit(options: string[], script: string, host: Host): Promise<void> {
  const { rc, stderr } = await tryTool(["nft", ...options, "--file", "-"], host, { stdin: script });
  if (rc === 0) return;
  if (/^\/dev\/stdin:1:.*syntax error/.test(stderr)) {
    throw new Problem({
      code: "InvalidValue",
      message: "the table's name is a word of nft's own",
      remedy: "Choose another, such as firewall.",
    });
  }
  const complaint = placedInRules(stderr).trimEnd().split("\n").slice(0, 12).join("\n");
  throw new Problem({
    // An interface or a user may yet be made by an earlier step of a plan.
    code: stderr.includes("does not exist") ? "NotFound" : "StepFailed",
    message: `nft refused the rules, and the firewall is as it was\n${complaint}`,
    remedy: stderr.includes("not permitted") ? "Run tend as root." : "Correct that line.",
  });
}

function view({ id, before, after }: Change<TableState>): ChangeView {
  // Against nft's own listing, a hand edit shows as just that.
  const isRepair = after && before?.loaded?.written === after.rules;
  const wanted = isRepair ? before.loaded?.listed : after?.rules;
  const verb = before ? (after ? "replace" : "remove") : "new";
  return {
    lines: [`${verb} table ${id}`],
    contents: {
      before: before && Buffer.from(before.rules),
      after: wanted === undefined ? null : Buffer.from(wanted),
    },
  };
}
