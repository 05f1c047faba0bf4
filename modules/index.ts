import type { Module } from "../engine/module/index.ts";
import { authorizedKey } from "./authorized-key.ts";
import { alternative } from "./alternative.ts";
import { aptSource } from "./apt-source.ts";
import { archive } from "./archive.ts";
import { assemble } from "./assemble.ts";
import { block } from "./block.ts";
import { bridge } from "./bridge.ts";
import { certificate } from "./certificate.ts";
import { command } from "./command.ts";
import { container } from "./container.ts";
import { cron } from "./cron.ts";
import { crontab } from "./crontab.ts";
import { debconf } from "./debconf.ts";
import { directory } from "./directory.ts";
import { disk } from "./disk.ts";
import { dnfSource } from "./dnf-source.ts";
import { download } from "./download.ts";
import { file } from "./file.ts";
import { find } from "./find.ts";
import { firewalld } from "./firewalld.ts";
import { getent } from "./getent.ts";
import { group } from "./group.ts";
import { hostname } from "./hostname.ts";
import { git } from "./git.ts";
import { http } from "./http.ts";
import { ini } from "./ini.ts";
import { iptables } from "./iptables.ts";
import { kernelModule } from "./kernel-module.ts";
import { knownHost } from "./known-host.ts";
import { limit } from "./limit.ts";
import { line } from "./line.ts";
import { link } from "./link.ts";
import { load } from "./load.ts";
import { locale } from "./locale.ts";
import { memory } from "./memory.ts";
import { mount } from "./mount.ts";
import { mysql } from "./mysql.ts";
import { mysqlDatabase } from "./mysql-database.ts";
import { mysqlUser } from "./mysql-user.ts";
import { netns } from "./netns.ts";
import { nftables } from "./nftables.ts";
import { opentofu } from "./opentofu.ts";
import { packageModule } from "./package.ts";
import { packageKey } from "./package-key.ts";
import { packageRepository } from "./package-repository.ts";
import { packages } from "./packages.ts";
import { pip } from "./pip.ts";
import { port } from "./port.ts";
import { postgresDatabase } from "./postgres-database.ts";
import { postgresGrant } from "./postgres-grant.ts";
import { postgresRole } from "./postgres-role.ts";
import { processModule } from "./process.ts";
import { read } from "./read.ts";
import { reboot } from "./reboot.ts";
import { replace } from "./replace.ts";
import { route } from "./route.ts";
import { script } from "./script.ts";
import { service } from "./service.ts";
import { serviceStatus } from "./service-status.ts";
import { services } from "./services.ts";
import { shell } from "./shell.ts";
import { sshKey } from "./ssh-key.ts";
import { stat } from "./stat.ts";
import { sysctl } from "./sysctl.ts";
import { timezone } from "./timezone.ts";
import { ufw } from "./ufw.ts";
import { user } from "./user.ts";
import { vxlan } from "./vxlan.ts";
import { waitFor } from "./wait-for.ts";
import { wireguard } from "./wireguard.ts";

export const MODULES: readonly Module[] = [
  file,
  directory,
  link,
  line,
  block,
  replace,
  ini,
  assemble,
  download,
  archive,
  git,
  user,
  group,
  authorizedKey,
  sshKey,
  knownHost,
  limit,
  cron,
  crontab,
  sysctl,
  nftables,
  iptables,
  ufw,
  firewalld,
  bridge,
  netns,
  wireguard,
  vxlan,
  route,
  mount,
  hostname,
  timezone,
  locale,
  alternative,
  kernelModule,
  packageModule,
  packageRepository,
  aptSource,
  dnfSource,
  packageKey,
  debconf,
  pip,
  packages,
  service,
  services,
  mysqlDatabase,
  mysqlUser,
  mysql,
  postgresDatabase,
  postgresRole,
  postgresGrant,
  container,
  reboot,
  command,
  shell,
  script,
  opentofu,
  stat,
  read,
  find,
  http,
  waitFor,
  getent,
  disk,
  memory,
  load,
  port,
  processModule,
  serviceStatus,
  certificate,
];
