// A vendor with a few small packages, and a web server inside the host.
import { publish, useOnly } from "./debs.ts";
import { EXCHANGE, type TestHost } from "./host.ts";
import { makeKey } from "./signing.ts";

/** Where `serveExchange` has the host find `EXCHANGE`. */
export const SHOP = "http://127.0.0.1:8099";

function daemon(name: string) {
  const unit = `[Service]
ExecStart=/bin/sleep infinity
ExecReload=/bin/true
[Install]
WantedBy=multi-user.target
`;
  const postinst = `#!/bin/sh\nsystemctl daemon-reload\nsystemctl enable ${name}\ndeb-systemd-invoke start ${name}.service\n`;
  const files = { [`usr/lib/systemd/system/${name}.service`]: unit, "DEBIAN/postinst": postinst };
  return { name, files };
}

/** Leaves the host with the repository `main` alone, and no lists. Gives its key's fingerprint. */
export async function offerTestPackages(host: TestHost) {
  const fingerprint = await makeKey(host);
  await publish(host, "main", [
    daemon("t-daemon"),
    daemon("t-quiet"),
    { name: "t-app", control: "Depends: t-lib\nRecommends: t-extra" },
    { name: "t-conf", files: { "etc/t.conf": "one\n", "DEBIAN/conffiles": "/etc/t.conf\n" } },
    ...["t-lib", "t-extra", "t-font-a", "t-font-b", "t-loose"].map((name) => ({ name })),
    ...["1.0", "2.0"].flatMap((version) => ["t-pin", "t-old"].map((name) => ({ name, version }))),
  ]);
  await useOnly(host, "main");
  return fingerprint;
}

export async function serveExchange(host: TestHost) {
  await host.sh(`systemd-run --quiet /usr/bin/python3 -m http.server -b 127.0.0.1 -d ${EXCHANGE} 8099
    curl --silent --max-time 10 --retry 30 --retry-delay 1 --retry-connrefused ${SHOP}`);
}
