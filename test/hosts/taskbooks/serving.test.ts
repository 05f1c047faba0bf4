import { beforeAll, describe, expect, test } from "vitest";
import { offerPackages } from "../support/apt-repository.ts";
import { useHost } from "../support/host.ts";
import { including, PACKAGES } from "./support.ts";

const host = useHost();
beforeAll(() => offerPackages(host, PACKAGES));

/** Polled, as nginx reloads and services start in the background. */
const answerTo = (request: string) =>
  expect.poll(async () => (await host.attempt(`curl -sS ${request}`)).stdout, { interval: 100 });

test("tend/base names the host, sets its clock and kernel, and turns updates on", async () => {
  const sysctls = { "net.ipv4.tcp_syncookies": 2, "net.core.somaxconn": 1234 };
  const params = { hostname: "web.example.com", timezone: "Asia/Tokyo", packages: ["sudo"] };
  await host.converge(including("base", { ...params, sysctls }));
  await host.reboot();

  expect(await host.sh("hostname -f; date +%Z; command -v sudo")).toBe(
    "web.example.com\nJST\n/usr/bin/sudo\n",
  );
  const keys = "ipv4/conf/all/accept_redirects ipv4/tcp_syncookies core/somaxconn";
  expect(await host.sh(`cd /proc/sys/net; cat ${keys}`)).toBe("0\n2\n1234\n");
  expect(await host.sh("apt-config dump")).toContain('APT::Periodic::Unattended-Upgrade "1"');
  expect(await host.sh("systemctl is-active apt-daily-upgrade.timer")).toBe("active\n");
});

describe("tend/service", () => {
  const AWKWARD = `a "b" 'c' $HOME \${HOME} %n \\n ; é\nsecond line`;
  const PROGRAM = `
import getpass, http.server, json, os, sys
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({
            "user": getpass.getuser(), "argument": sys.argv[1], "variable": os.environ["GREETING"],
            "writable": [path for path in [".", "/srv/a b", "/srv/other"] if os.access(path, os.W_OK)],
            "host": self.headers["Host"], "scheme": self.headers["X-Forwarded-Proto"],
        }, separators=(",", ":"), ensure_ascii=False).encode())
http.server.HTTPServer(("127.0.0.1", 8080), Handler).serve_forever()`;
  const app = (params = {}) =>
    including("service", {
      service: "app",
      command: ["/usr/bin/python3", "/opt/app.py", AWKWARD, 8080],
      environment: { GREETING: AWKWARD },
      writable: ["/srv/a b"],
      ...params,
    });

  test("runs a program confined, as its own user, with exactly the text given", async () => {
    await host.write("/opt/app.py", PROGRAM);
    await host.sh("mkdir -m 777 '/srv/a b' /srv/other");
    await host.converge(app());
    await answerTo("127.0.0.1:8080").not.toBe("");
    expect(JSON.parse(await host.sh("curl -sS 127.0.0.1:8080"))).toMatchObject({
      user: "app",
      argument: AWKWARD,
      variable: AWKWARD,
      writable: [".", "/srv/a b"],
    });
    expect(await host.sh("systemctl is-enabled app")).toBe("enabled\n");
  });

  test("restarts it for a new environment", async () => {
    await host.converge(app({ environment: { GREETING: "changed" } }));
    await answerTo("127.0.0.1:8080").toContain('"variable":"changed"');
  });

  test("keeps the old unit running if the new program is missing", async () => {
    const state = () =>
      host.sh("systemctl show -P MainPID app; cat /etc/systemd/system/app.service");
    const before = await state();
    const report = await host.apply(app({ command: ["/opt/missing"] }));
    expect(report.problem?.message).toContain("/opt/missing");
    expect(await state()).toBe(before);
  });
});

describe("tend/nginx-site", () => {
  const SHOP = { site: "shop.test", default_site: true };
  const API = {
    site: "api.test",
    proxy_to: "http://127.0.0.1:8080",
    certificate: "/etc/api.crt",
    certificate_key: "/etc/api.key",
    extra_config: "location = /ping {\n    return 200 pong;\n}",
  };
  const API_URL = "--cacert /etc/api.crt --resolve api.test:443:127.0.0.1 https://api.test";

  test("serves a folder, and passes HTTPS on to a service", async () => {
    await host.sh(`openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes \\
      -subj /CN=api.test -keyout /etc/api.key -out /etc/api.crt`);
    await host.converge(including("nginx-site", SHOP, API));
    await host.sh("cd /var/www/shop.test; echo shop > index.html; echo private > .env");

    await answerTo("127.0.0.1").toBe("shop\n");
    await answerTo("-I 127.0.0.1/.env").toMatch(/^HTTP\/1.1 404.*Server: nginx\r/s);
    await answerTo("-IH Host:api.test 127.0.0.1/a").toContain("Location: https://api.test/a");
    await answerTo(API_URL).toContain('"host":"api.test","scheme":"https"');
    await answerTo(`${API_URL}/ping`).toBe("pong");
  });

  test("takes back settings that nginx rejects, and goes on serving", async () => {
    const broken = { site: "blog.test", extra_config: "nonsense on;" };
    const report = await host.apply(including("nginx-site", SHOP, API, broken));
    expect(report.problem?.message).toContain('unknown directive "nonsense"');
    expect(await host.sh("ls /etc/nginx/sites-enabled")).toBe("api.test\nshop.test\n");
    await host.sh("systemctl restart nginx");
    await answerTo("127.0.0.1").toBe("shop\n");
  });
});
