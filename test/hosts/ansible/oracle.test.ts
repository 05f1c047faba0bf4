import { expect, test } from "vitest";
import { differencesBetween } from "../support/differences.ts";
import { freshHost } from "../support/host.ts";

test("each kind of difference between two hosts is found, and no other", async () => {
  const [one, other] = await Promise.all([freshHost(), freshHost()]);
  const compare = () => differencesBetween({ name: "A", host: one }, { name: "B", host: other });
  const common = `mkdir /srv/t; cd /srv/t; echo a > content; touch mode owner type hard
    ln -s a link; useradd same`;
  await Promise.all([one.sh(common), other.sh(common)]);
  expect(await compare()).toEqual([]);

  await other.sh(`cd /srv/t; echo b > content; chmod 600 mode; chown 1:2 owner; ln -sf b link
    rm type; mkdir type; ln hard extra; rm /etc/issue; groupadd -g 4000 more
    usermod -c Other same; systemd-run --quiet --unit=more sleep 1000
    mkdir -p /run/p/DEBIAN; cd /run
    printf 'Package: more\\nVersion: 1\\nArchitecture: all\\n' > p/DEBIAN/control
    dpkg-deb --build p 2> /dev/null; dpkg --install p.deb`);
  const found = await compare();
  expect(found.map((it) => it.split(":")[0]).filter((it) => !it?.includes("/dpkg/"))).toEqual([
    "/etc/issue",
    ...["content", "extra", "hard", "link", "mode", "owner", "type"].map((it) => `/srv/t/${it}`),
    "passwd same",
    "group more",
    "gshadow more",
    "package more",
    "unit more.service",
  ]);
  expect(found).toContain("/srv/t/mode: A has a file 0644 of 0:0, B has a file 0600 of 0:0");
  expect(found).toContain("/srv/t/content: from A to B\n@@ -1,1 +1,1 @@\n-a\n+b\n");
});
