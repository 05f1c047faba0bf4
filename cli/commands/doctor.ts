import type { Command } from "commander";
import { CHECKS, type Finding } from "../../apis/findings.ts";
import { hasCode } from "../../apis/problem.ts";
import { holderOf } from "../../daemon/identity/holder.ts";
import { withClient } from "../connect.ts";
import { currentConfig } from "../current-config.ts";
import { EXIT } from "../exit.ts";
import { addCommand, dataFolderOption, endpointOption, type ClusterOptions } from "../options.ts";
import { print } from "../output/data.ts";
import { colors, oneLine } from "../output/terminal.ts";

const NOTICE_MS = 14 * 86_400_000;
/** The others take a cluster to compare with. */
const LOCAL_CHECKS = ["ports", "certificates", "disk", "programs"];

interface Options extends ClusterOptions {
  local?: boolean;
  dataDir: string;
}

export function register(program: Command): void {
  const description =
    "Check quorum, clocks, ports, certificates, disks and programs, and say what to do";
  addCommand(program, "doctor", description, ["tend doctor", "tend doctor --local"])
    .option("--local", "check the node on this host alone, whether its daemon runs or not")
    .addOption(dataFolderOption())
    .addOption(endpointOption().conflicts("local"))
    .action(doctor);
}

async function doctor(options: Options): Promise<void> {
  const findings = options.local
    ? await (await import("../../daemon/doctor/local.ts")).examineHome(options.dataDir)
    : await examineCluster(options);
  // Without a quorum, the rest was not looked at.
  const isCutShort = findings.some(({ message }) => /^(quorum is lost|cannot reach)/.test(message));
  const checks = isCutShort
    ? []
    : CHECKS.filter((it) => !options.local || LOCAL_CHECKS.includes(it));
  const passed = checks.filter((check) => !findings.some((it) => it.check === check));
  await print(options.output, { findings, passed }, () => [
    ...passed.map((check) => `${colors.green("ok")}       ${check}`),
    ...findings.flatMap(linesOf),
  ]);
  if (findings.some(({ severity }) => severity === "error")) process.exitCode = EXIT.failed;
}

async function examineCluster(options: Options): Promise<Finding[]> {
  // With no config at all, there is nothing to examine.
  currentConfig();
  try {
    const findings = await withClient(options, (client) => client.operations.examine());
    return [...findings, ...ofOwnCertificate()];
  } catch (error) {
    if (!hasCode(error, "Unreachable")) throw error;
    const remedy =
      'Run "tend doctor --local" on a control peer, and check that its port is open to you.';
    return [
      { check: "ports", severity: "error", message: error.message, remedy },
      ...ofOwnCertificate(),
    ];
  }
}

function ofOwnCertificate(): Finding[] {
  const { cert } = currentConfig().credentials;
  const { name, expiresAt = Infinity } = cert === undefined ? {} : holderOf(cert);
  if (expiresAt - Date.now() > NOTICE_MS) return [];
  const message = `your own certificate ends at ${new Date(expiresAt).toISOString()}`;
  const remedy = `Get another with "tend user certify ${name ?? ""} FILE".`;
  return [{ check: "certificates", severity: "warning", message, remedy }];
}

function linesOf({ severity, check, node, message, remedy }: Finding): string[] {
  const word = severity === "error" ? colors.red("error  ") : colors.yellow("warning");
  return [
    `${word}  ${check}${node ? `, ${node}` : ""}: ${oneLine(message)}`,
    `         ${oneLine(remedy)}`,
  ];
}
