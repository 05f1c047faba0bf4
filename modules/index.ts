import { ModuleSet } from "../engine/module/index.ts";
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

/** The build has each import wait for its line here to be called (`scripts/bundler-plugins.mjs`). */
const MAKERS = {
  file: () => file,
  directory: () => directory,
  link: () => link,
  line: () => line,
  block: () => block,
  replace: () => replace,
  ini: () => ini,
  assemble: () => assemble,
  download: () => download,
  archive: () => archive,
  git: () => git,
  user: () => user,
  group: () => group,
  authorizedKey: () => authorizedKey,
  sshKey: () => sshKey,
  knownHost: () => knownHost,
  limit: () => limit,
  cron: () => cron,
  crontab: () => crontab,
  sysctl: () => sysctl,
  nftables: () => nftables,
  iptables: () => iptables,
  ufw: () => ufw,
  firewalld: () => firewalld,
  bridge: () => bridge,
  netns: () => netns,
  wireguard: () => wireguard,
  vxlan: () => vxlan,
  route: () => route,
  mount: () => mount,
  hostname: () => hostname,
  timezone: () => timezone,
  locale: () => locale,
  alternative: () => alternative,
  kernelModule: () => kernelModule,
  package: () => packageModule,
  packageRepository: () => packageRepository,
  aptSource: () => aptSource,
  dnfSource: () => dnfSource,
  packageKey: () => packageKey,
  debconf: () => debconf,
  pip: () => pip,
  packages: () => packages,
  service: () => service,
  services: () => services,
  mysqlDatabase: () => mysqlDatabase,
  mysqlUser: () => mysqlUser,
  mysql: () => mysql,
  postgresDatabase: () => postgresDatabase,
  postgresRole: () => postgresRole,
  postgresGrant: () => postgresGrant,
  container: () => container,
  reboot: () => reboot,
  command: () => command,
  shell: () => shell,
  script: () => script,
  opentofu: () => opentofu,
  stat: () => stat,
  read: () => read,
  find: () => find,
  http: () => http,
  waitFor: () => waitFor,
  getent: () => getent,
  disk: () => disk,
  memory: () => memory,
  load: () => load,
  port: () => port,
  process: () => processModule,
  serviceStatus: () => serviceStatus,
  certificate: () => certificate,
};

export const MODULES = new ModuleSet(Object.entries(MAKERS));
