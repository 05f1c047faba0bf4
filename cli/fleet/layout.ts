// Where tend is put on a host, and the shell that puts it there. Each script is safe to run again.
import { quote } from "../shell-words.ts";

export const ROOT = "/opt/tend";
export const CURRENT = `${ROOT}/current`;
export const LAUNCHER = "/usr/local/bin/tend";
export const UNIT_FILE = "/etc/systemd/system/tend.service";
export const DATA_FOLDER = "/var/lib/tend/node";
export const MADE = [ROOT, LAUNCHER, UNIT_FILE, DATA_FOLDER];

const LAUNCHER_TEXT = `#!/bin/sh
[ ! -e ${ROOT}/etcd ] || export TEND_ETCD="\${TEND_ETCD:-${ROOT}/etcd}"
exec ${ROOT}/node ${CURRENT}/dist/tend.cjs "$@"
`;

/** The main thread, which gossips, goes before other work. No thread or child inherits that. */
export const TUNING = `Nice=-10
CPUSchedulingPolicy=other
CPUSchedulingResetOnFork=yes`;

/** A control peer that joins is ready only once it has copied the store, which may take minutes. */
export const UNIT = `[Unit]
Description=tend
Wants=network-online.target
After=network-online.target
StartLimitIntervalSec=0

[Service]
Type=notify
NotifyAccess=all
ExecStart=${LAUNCHER} daemon
Environment=HOME=/root
KillMode=process
${TUNING}
Restart=always
RestartSec=1
TimeoutStartSec=12min
WatchdogSec=2min

[Install]
WantedBy=multi-user.target
`;

export function releaseFolder(release: string): string {
  return `${ROOT}/releases/${release}`;
}

/** The release is there only once it is whole, and has been seen to run on this host. */
export function unpacking(release: string, archive = "-"): string {
  const folder = quote(releaseFolder(release));
  return `rm -rf ${folder}.partial
mkdir -p ${folder}.partial
tar -xzmf ${archive} -C ${folder}.partial --no-same-owner --no-same-permissions
(cd ${folder}.partial && ${ROOT}/node -e 'require("lmdb")')
${ROOT}/node ${folder}.partial/dist/tend.cjs --version > /dev/null
sync -f ${folder}.partial
[ -d ${folder} ] || mv -T ${folder}.partial ${folder}
rm -rf ${folder}.partial`;
}

/** `folder` is shell code. */
export function switching(folder: string): string {
  return `ln -sfn ${folder} ${CURRENT}.new && mv -T ${CURRENT}.new ${CURRENT} && sync -f ${ROOT}`;
}

/** From standard input, compressed. */
export function receiving(program: "node" | "etcd"): string {
  const path = `${ROOT}/${program}`;
  return `mkdir -p ${ROOT}
gzip -dc > ${path}.partial
chmod 755 ${path}.partial
ETCD_UNSUPPORTED_ARCH=arm64 ${path}.partial --version > /dev/null
sync ${path}.partial
mv -T ${path}.partial ${path}`;
}

export function borrowing(program: "node" | "etcd", path: string): string {
  return `mkdir -p ${ROOT} && ln -sfn ${quote(path)} ${ROOT}/${program}`;
}

export const ENABLING = `put() { mkdir -p "\${1%/*}"; printf %s "$3" > "$1.new"; chmod "$2" "$1.new"; mv -T "$1.new" "$1"; }
put ${LAUNCHER} 755 ${quote(LAUNCHER_TEXT)}
put ${UNIT_FILE} 644 ${quote(UNIT)}
systemctl daemon-reload`;

export const STARTING = `systemctl enable --quiet tend
sync -f ${UNIT_FILE}
systemctl start tend || { journalctl -u tend -n 8 -o cat --no-pager >&2; exit 1; }`;

/** What its TaskBooks have made stays. */
export const REMOVING = `[ ! -e ${UNIT_FILE} ] || systemctl disable --now --quiet tend
rm -rf ${MADE.join(" ")}
systemctl daemon-reload`;
