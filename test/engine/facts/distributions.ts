// The files by which distributions name themselves, cut to the lines that matter. The Ansible tests
// put each set in the place of /etc, and check that Ansible itself gives these values.

const osRelease = (fields: Record<string, string>) => ({
  "os-release": Object.entries(fields)
    .map(([name, value]) => `${name}="${value}"\n`)
    .join(""),
});

const enterprise = (ID: string, NAME: string, VERSION_ID: string, codename: string) => ({
  ...osRelease({ NAME, VERSION: `${VERSION_ID} (${codename})`, ID, ID_LIKE: "fedora", VERSION_ID }),
  "redhat-release": `${NAME} release ${VERSION_ID} (${codename})\n`,
});

const centOs = (NAME: string, VERSION: string, line: string) => ({
  ...osRelease({ NAME, VERSION, ID: "centos", VERSION_ID: VERSION.charAt(0) }),
  "centos-release": `${line}\n`,
  "redhat-release": `${line}\n`,
});

const suse = (ID: string, NAME: string, VERSION_ID: string, PRETTY_NAME = NAME) =>
  osRelease({ NAME, VERSION_ID, PRETTY_NAME, ID, ID_LIKE: "suse" });

const amazon = (VERSION: string) =>
  osRelease({ NAME: "Amazon Linux", VERSION, VERSION_ID: VERSION, ID: "amzn" });

const ubuntu = (VERSION_ID: string, title: string, VERSION_CODENAME: string) =>
  osRelease({
    NAME: "Ubuntu",
    VERSION_ID,
    VERSION: `${VERSION_ID}.1 LTS (${title})`,
    VERSION_CODENAME,
    ID: "ubuntu",
    ID_LIKE: "debian",
  });

/** Name, family, version, major version, release, and the minor version if there is one. */
const TABLE: [string, Record<string, string>][] = [
  [
    "Debian|Debian|11.9|11|bullseye|9",
    {
      ...osRelease({
        PRETTY_NAME: "Debian GNU/Linux 11 (bullseye)",
        VERSION_ID: "11",
        VERSION_CODENAME: "bullseye",
        ID: "debian",
      }),
      debian_version: "11.9\n",
    },
  ],
  [
    "Ubuntu|Debian|22.04|22|jammy",
    { ...ubuntu("22.04", "Jammy Jellyfish", "jammy"), debian_version: "bookworm/sid\n" },
  ],
  ["Ubuntu|Debian|24.04|24|noble", ubuntu("24.04", "Noble Numbat", "noble")],
  [
    "Linux Mint|Debian|21.3|21|virginia",
    osRelease({
      NAME: "Linux Mint",
      ID: "linuxmint",
      VERSION_ID: "21.3",
      VERSION_CODENAME: "virginia",
      UBUNTU_CODENAME: "jammy",
    }),
  ],
  [
    "Pop!_OS|Debian|22.04|22|jammy",
    osRelease({
      NAME: "Pop!_OS",
      ID: "pop",
      ID_LIKE: "ubuntu debian",
      VERSION_ID: "22.04",
      VERSION_CODENAME: "jammy",
    }),
  ],
  ["RedHat|RedHat|8.10|8|Ootpa", enterprise("rhel", "Red Hat Enterprise Linux", "8.10", "Ootpa")],
  ["RedHat|RedHat|9.4|9|Plow", enterprise("rhel", "Red Hat Enterprise Linux", "9.4", "Plow")],
  [
    "Rocky|RedHat|8.9|8|Green Obsidian",
    enterprise("rocky", "Rocky Linux", "8.9", "Green Obsidian"),
  ],
  ["Rocky|RedHat|9.3|9|Blue Onyx", enterprise("rocky", "Rocky Linux", "9.3", "Blue Onyx")],
  ["AlmaLinux|RedHat|8.6|8|Sky Tiger", enterprise("almalinux", "AlmaLinux", "8.6", "Sky Tiger")],
  ["AlmaLinux|RedHat|9.1|9|Lime Lynx", enterprise("almalinux", "AlmaLinux", "9.1", "Lime Lynx")],
  [
    "OracleLinux|RedHat|9.3|9|NA",
    {
      ...osRelease({ NAME: "Oracle Linux Server", VERSION: "9.3", ID: "ol", VERSION_ID: "9.3" }),
      "oracle-release": "Oracle Linux Server release 9.3\n",
    },
  ],
  ["CentOS|RedHat|9|9|Stream", centOs("CentOS Stream", "9", "CentOS Stream release 9")],
  ["CentOS|RedHat|8.5|8|NA", centOs("CentOS Linux", "8", "CentOS Linux release 8.5.2111")],
  [
    "CentOS|RedHat|7.9|7|Core",
    centOs("CentOS Linux", "7 (Core)", "CentOS Linux release 7.9.2009 (Core)"),
  ],
  [
    "Fedora|RedHat|40|40|",
    {
      ...osRelease({
        NAME: "Fedora Linux",
        VERSION: "40 (Server Edition)",
        ID: "fedora",
        VERSION_ID: "40",
        VERSION_CODENAME: "",
      }),
      "redhat-release": "Fedora release 40 (Forty)\n",
    },
  ],
  ["Amazon|RedHat|2|2|NA|NA", amazon("2")],
  ["Amazon|RedHat|2023|2023|NA|NA", amazon("2023")],
  ["SLES|Suse|15.5|15|5", suse("sles", "SLES", "15.5", "SUSE Linux Enterprise Server 15 SP5")],
  ["SLES|Suse|15|15|0", suse("sles", "SLES", "15", "SUSE Linux Enterprise Server 15")],
  ["openSUSE Leap|Suse|15.6|15|6", suse("opensuse-leap", "openSUSE Leap", "15.6")],
  [
    "openSUSE Tumbleweed|Suse|20240131|20240131|",
    suse("opensuse-tumbleweed", "openSUSE Tumbleweed", "20240131"),
  ],
  [
    "Alpine|Alpine|3.19.1|3|NA",
    { "os-release": "ID=alpine\nVERSION_ID=3.19.1\n", "alpine-release": "3.19.1\n" },
  ],
  [
    "Archlinux|Archlinux|NA|NA|NA",
    { "os-release": 'NAME="Arch Linux"\nID=arch\nBUILD_ID=rolling\n', "arch-release": "" },
  ],
];

export const DISTRIBUTIONS = TABLE.map(([title, files]) => {
  const [name, family, version, major, release, minor] = title.split("|");
  const facts = {
    distribution: name,
    os_family: family,
    distribution_version: version,
    distribution_major_version: major,
    distribution_release: release,
    distribution_minor_version: minor,
  };
  return { title, files, facts };
});
