// Every module of Ansible's that has a counterpart. Control flow, such as includes, is in tasks/.
import { alternatives } from "./alternatives.ts";
import { aptRepository } from "./apt-repository.ts";
import { assemble } from "./assemble.ts";
import { authorizedKey } from "./authorized-key.ts";
import { blockinfile } from "./blockinfile.ts";
import { command } from "./command.ts";
import type { Converter } from "./converter.ts";
import { copy } from "./copy.ts";
import { cron } from "./cron.ts";
import { deb822Repository } from "./deb822-repository.ts";
import { debconf } from "./debconf.ts";
import { dpkgSelections } from "./dpkg-selections.ts";
import { getent, packageFacts, ping, serviceFacts, setup } from "./facts.ts";
import { file } from "./file.ts";
import { find } from "./find.ts";
import { firewalld } from "./firewalld.ts";
import { getUrl } from "./get-url.ts";
import { git } from "./git.ts";
import { group } from "./group.ts";
import { hostname } from "./hostname.ts";
import { htpasswd } from "./htpasswd.ts";
import { iniFile } from "./ini-file.ts";
import { iptables } from "./iptables.ts";
import { knownHosts } from "./known-hosts.ts";
import { lineinfile } from "./lineinfile.ts";
import { localeGen } from "./locale-gen.ts";
import { make } from "./make.ts";
import { assert, debug, fail } from "./messages.ts";
import { meta } from "./meta.ts";
import { modprobe } from "./modprobe.ts";
import { mount } from "./mount.ts";
import { mysqlDb, mysqlInfo, mysqlQuery, mysqlUser } from "./mysql.ts";
import { mysqlReplication } from "./mysql-replication.ts";
import { npm } from "./npm.ts";
import { opensshKeypair } from "./openssh-keypair.ts";
import { opensslDhparam } from "./openssl-dhparam.ts";
import { packageConverter } from "./package.ts";
import { aptKey, rpmKey } from "./package-key.ts";
import { pacman } from "./pacman.ts";
import { pamLimits } from "./pam-limits.ts";
import { pamd } from "./pamd.ts";
import { pause } from "./pause.ts";
import { acl, capabilities } from "./permissions.ts";
import { pip } from "./pip.ts";
import { postgresqlDb, postgresqlPrivs, postgresqlUser } from "./postgresql.ts";
import { reboot } from "./reboot.ts";
import { replace } from "./replace.ts";
import { script } from "./script.ts";
import { seboolean, selinux, seport } from "./selinux.ts";
import { service } from "./service.ts";
import { setFact } from "./set-fact.ts";
import { shell } from "./shell.ts";
import { snap } from "./snap.ts";
import { slurp, stat } from "./stat.ts";
import { fetch, synchronize } from "./synchronize.ts";
import { sysctl } from "./sysctl.ts";
import { tempfile } from "./tempfile.ts";
import { template } from "./template.ts";
import { timezone } from "./timezone.ts";
import { ufw } from "./ufw.ts";
import { unarchive } from "./unarchive.ts";
import { uri } from "./uri.ts";
import { user } from "./user.ts";
import { waitFor, waitForConnection } from "./wait-for.ts";
import { yumRepository } from "./yum-repository.ts";
import { zypper, zypperRepository } from "./zypper.ts";

const ALL: Converter[] = [
  // The language
  setFact,
  debug,
  assert,
  fail,
  meta,

  // Commands
  command,
  shell,
  script,
  pause,

  // Files
  assemble,
  blockinfile,
  copy,
  file,
  find,
  getUrl,
  git,
  htpasswd,
  iniFile,
  lineinfile,
  acl,
  capabilities,
  replace,
  slurp,
  stat,
  fetch,
  synchronize,
  tempfile,
  template,
  unarchive,
  uri,
  waitFor,
  waitForConnection,

  // The system
  alternatives,
  aptRepository,
  authorizedKey,
  cron,
  deb822Repository,
  debconf,
  dpkgSelections,
  getent,
  packageFacts,
  ping,
  serviceFacts,
  setup,
  firewalld,
  group,
  hostname,
  iptables,
  knownHosts,
  localeGen,
  modprobe,
  mount,
  opensshKeypair,
  packageConverter,
  aptKey,
  rpmKey,
  pamLimits,
  pip,
  reboot,
  seboolean,
  selinux,
  seport,
  service,
  sysctl,
  timezone,
  ufw,
  user,
  yumRepository,
  pacman,
  snap,
  opensslDhparam,
  pamd,
  make,
  npm,
  zypper,
  zypperRepository,

  // Databases
  mysqlDb,
  mysqlInfo,
  mysqlQuery,
  mysqlUser,
  mysqlReplication,
  postgresqlDb,
  postgresqlPrivs,
  postgresqlUser,
];

export const CONVERTERS = new Map(
  ALL.flatMap((converter) => converter.names.map((name) => [name, converter] as const)),
);
