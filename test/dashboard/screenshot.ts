// `npm run screenshot`: makes the README's picture, of a real run on a dev cluster.
import { join } from "node:path";
import { launchChromium } from "../support/chromium.ts";
import { ROOT } from "../support/cli.ts";
import { TestCluster } from "../support/cluster.ts";
import { manifest } from "../support/manifests.ts";

const NODES = 12;
const SITE = `server {
  listen 443 ssl;
  server_name shop.example.com;
  keepalive_timeout {{ keepalive }};
  gzip {{ gzip }};
  root /srv/shop/current;
}
`;

function taskBook(folder: string, vars: object) {
  const at = (name: string) => `${folder}/{{ node.name }}/${name}`;
  const check = `echo "GET /healthz: {{ code }}"; test {{ code }} = 200`;
  return manifest("TaskBook", "web", {
    target: { all: true },
    vars: { ...vars, code: "{{ 502 if node.name == unlucky else 200 }}" },
    steps: [
      { name: "site folder", directory: { path: at("sites") } },
      { name: "TLS settings", file: { path: at("tls.conf"), content: "ssl_protocols TLSv1.3;\n" } },
      { name: "site config", file: { path: at("sites/shop.conf"), content: SITE } },
      { name: "migrate", command: "echo 2 migrations applied", when: "node.name == 'n1'" },
      { name: "health check", shell: { run: check, readOnly: true } },
      { name: "log rotation", file: { path: at("rotate.conf"), content: "weekly\n" } },
    ],
  });
}

const cluster = new TestCluster();
const browser = await launchChromium();
try {
  await cluster.dev(
    "up",
    "--address",
    cluster.address,
    "--store",
    "embedded",
    "--nodes",
    `${NODES}`,
  );
  await cluster.apply(taskBook(cluster.folder, { keepalive: 30, gzip: "off", unlucky: "" }));
  const input = taskBook(cluster.folder, { keepalive: 75, gzip: "on", unlucky: "n7" });
  const { stdout } = await cluster.tend(["apply", "-f", "-", "-o", "json"], { input });

  const viewport = { width: 1360, height: 792 };
  const page = await browser.newPage({ viewport, colorScheme: "light" });
  const url = new URL((await cluster.json(["ui"])).url);
  url.pathname = `/ui/namespaces/default/runs/${JSON.parse(stdout).runs[0].name}`;
  url.search = "node=n1&step=3";
  await page.goto(url.href);
  await page.getByRole("log").getByText("log rotation").waitFor();
  await page.getByText("led by").waitFor();
  await page.screenshot({ path: join(ROOT, "docs", "dashboard.png") });
} finally {
  await browser.close();
  await cluster.dev("down");
  cluster.cleanUp();
}
