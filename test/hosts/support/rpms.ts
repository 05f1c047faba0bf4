// Small signed rpm packages, in a repository.
import { join } from "node:path";
import { writeFiles } from "../../support/temporary.ts";
import { EXCHANGE, type TestHost } from "./host.ts";
import { GNUPG_HOME } from "./signing.ts";

export const RPM_REPOSITORY = join(EXCHANGE, "rpms");

export interface Rpm {
  name: string;
  version?: string;
  /** More lines of its spec file's head. */
  tags?: string;
  /** Whether an advisory calls it a security fix. */
  isFix?: boolean;
}

/** `signer` is the name of a key that `makeKey` has made. */
export async function publishRpms(host: TestHost, rpms: Rpm[], signer = "key") {
  const files = Object.fromEntries(rpms.map((rpm, index) => [`${index}.spec`, specOf(rpm)]));
  const advisories = rpms.filter(({ isFix }) => isFix).map(advisoryOf);
  files["updateinfo.xml"] = `<updates>${advisories.join("")}</updates>`;
  writeFiles(join(host.exchange, "specs"), files);
  await host.sh(`mkdir -p ${RPM_REPOSITORY}; cd ${EXCHANGE}/specs
    rpmbuild --quiet -bb -D "_topdir $PWD" -D '__spec_install_post %{nil}' *.spec
    rpmsign --addsign -D '__gpg /usr/bin/gpg' -D '_gpg_path ${GNUPG_HOME}' -D '_gpg_name =${signer}' RPMS/*/*
    mv RPMS/*/* ${RPM_REPOSITORY}
    createrepo_c --quiet --no-database ${RPM_REPOSITORY}
    modifyrepo_c updateinfo.xml ${RPM_REPOSITORY}/repodata
    rm -r "$PWD"`);
}

function specOf({ name, version = "1.0", tags = "" }: Rpm) {
  return `Name: ${name}
Version: ${version}
Release: 1
Summary: A test
License: MIT
BuildArch: noarch
${tags}
%description
A test
%files
`;
}

function advisoryOf({ name, version = "1.0" }: Rpm) {
  return `<update type="security" status="stable"><id>TEST-${name}</id><pkglist><collection>
    <package name="${name}" epoch="0" version="${version}" release="1" arch="noarch"/>
  </collection></pkglist></update>`;
}
