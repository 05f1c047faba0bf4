import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { referenceTo } from "../../apis/object.ts";
import { useCluster } from "../support/cluster.ts";
import { Origin } from "../support/git.ts";
import { manifest, object } from "../support/manifests.ts";
import { ask, HOST, Shop } from "../support/services.ts";
import { FAILED_REQUESTS, labels, press, row, texts, title, useChromium } from "./support.ts";

const MARKUP = `<img src=x onerror="document.title='run'"><b>bold</b>`;
const IDLE_WORK = { target: { nodes: ["n1"] }, steps: [{ log: "done" }] };

const cluster = useCluster("--nodes", "2", "--store", "embedded");
const shop = new Shop(cluster);
const openPage = useChromium();
const at = (name: string) => join(cluster.folder, name);
const apply = (...objects: ReturnType<typeof object>[]) => cluster.api.apply({ objects });

async function open(path: string, options?: Parameters<typeof openPage>[1]) {
  const { httpUrl, code } = await cluster.api.users.createSignInCode();
  return openPage(`${httpUrl}/ui${path}#code=${code}`, options);
}

/** Waits for a file, which the test makes when it has seen enough. */
const latch = (name: string) => `until test -e ${at(name)}; do sleep 0.05; done`;

// Requests are counted in intervals, which have ended by the time that their test looks.
beforeAll(async () => {
  await apply(
    object("Zone", "fra", { provider: MARKUP, target: { nodes: ["n1"] } }),
    object("Namespace", "empty"),
    object("Domain", "shop", { host: HOST, namespace: "default" }),
  );
  await shop.versions("hello", { "1.0": {}, "2.0": { env: { MOOD: "erring" } } });
  const spec = { domain: "shop", placement: { zone: "fra" }, traffic: { "1.0": 3, "2.0": 1 } };
  await cluster.apply(manifest("Service", "hello", spec));
  for (const node of ["n1", "n2"]) {
    await Promise.all(Array.from({ length: 20 }, () => ask(shop.door(node), "/hello")));
  }
});

test("a run is a live grid of nodes by steps, with diffs and logs", async () => {
  const steps = [
    { name: "config", file: { path: at("{{ node.name }}.conf"), content: `${MARKUP}\n` } },
    { name: MARKUP, shell: { run: `echo "$SAID"; ${latch("go")}`, env: { SAID: MARKUP } } },
    { name: "check", command: "test {{ node.name }} = n1" },
    { directory: { path: at("{{ node.name }}.d") } },
  ];
  await apply(object("TaskBook", "web", { mode: "manual", target: { all: true }, steps }));
  const page = await open("/runs");
  await texts(page.getByRole("heading", { level: 2 })).toEqual(["No runs yet"]);
  await cluster.api.create(object("Run", "web-1", { taskBook: "web" }));
  await row(page, "web-1").toEqual([expect.stringContaining("running")]);
  await page.getByRole("link", { name: "web-1" }).click();

  const cells = page.getByRole("gridcell");
  await labels(cells).toEqual(
    ["n1", "n2"].flatMap((it) => [`config on ${it}: changed`, `${MARKUP} on ${it}: running`]),
  );
  await cells.nth(1).click();
  await texts(page.getByRole("log").locator(".stdout span")).toEqual([MARKUP]);

  writeFileSync(at("go"), "");
  await labels(page.getByRole("rowheader")).toEqual(["n2: failed", "n1: succeeded"]);
  await texts(page.getByRole("columnheader")).toEqual([
    ...["Node", "config", MARKUP, "check"],
    "directory …/‹node›.d",
  ]);
  await texts(page.getByRole("log").locator(".begun span")).toContain("check");

  await page.getByRole("gridcell", { name: "config on n2" }).click();
  await page.reload();
  await texts(page.locator(".diff .added")).toEqual([`+${MARKUP}`]);
  await page.getByRole("grid").focus();
  await press(page, "ArrowRight", "ArrowRight", "Enter");
  await texts(page.getByRole("article")).toEqual([
    expect.stringMatching(/^check failed.*status 1/),
  ]);
  await press(page, "Escape");
  await expect.poll(() => page.getByRole("complementary").count()).toBe(0);
});

test("a TaskBook shows its commit and its drift, and its manifest as it was written", async () => {
  const spec = {
    target: { nodes: ["n2"] },
    drift: "report",
    vars: { ratio: "NUMBER", quoted: "1.10" },
    steps: [{ file: { path: at("motd"), content: "hello\n" } }],
  };
  const text = manifest("TaskBook", "motd", spec).replace('"NUMBER"', '1.10, "2": 0');
  const commit = new Origin(at("infra")).commit({ "motd.yaml": text });
  const page = await open("/namespaces/default/taskbooks");
  await apply(object("Repository", "infra", { url: at("infra") }));
  await row(page, "motd").toEqual([`motd converged 1 of 1 none infra ${commit.slice(0, 7)}`]);

  appendFileSync(at("motd"), "by hand\n");
  await page.getByRole("button", { name: "Check drift" }).click();
  await row(page, "motd").toEqual([expect.stringContaining("on 1 node")]);
  await page.getByRole("link", { name: "motd" }).click();
  await texts(page.locator(".diff .removed")).toEqual(["-by hand"]);
  await texts(page.locator(".manifest")).toEqual([
    expect.stringContaining('ratio: 1.10 "2": 0 quoted: "1.10"'),
  ]);
});

test("Events arrive as they happen, and the filter is kept in the URL", async () => {
  const page = await open("/events");
  await page.getByRole("searchbox").fill("shop/");
  await texts(page.getByRole("heading", { level: 2 })).toEqual(["Nothing matches"]);
  await cluster.api.emit({ type: "shop/opened", summary: MARKUP, node: "n2" });
  await row(page, "shop/").toEqual([expect.stringContaining(`shop/opened ${MARKUP} n2 default`)]);
  await page.reload();
  await expect.poll(() => page.getByRole("row").count()).toBe(2);

  // A tab in the background lets go of its stream, and catches up when it is back.
  const hide = (value: boolean) =>
    page.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, value);
  const dropped = page.waitForEvent("requestfailed", (it) => it.url().includes("/watch"));
  await Promise.all([dropped, hide(true)]);
  await cluster.api.emit({ type: "shop/closed" });
  await hide(false);
  await expect.poll(() => page.getByRole("row").count()).toBe(3);
});

test("a CronJob shows its schedule and its runs", async () => {
  await apply(object("CronJob", "backup", { schedule: "0 0 29 2 *", ...IDLE_WORK }));
  const page = await open("/namespaces/default/cronjobs");
  await row(page, "backup").toEqual([expect.stringMatching(/scheduled 0 0 29 2 \* UTC .* in \d/)]);
  await page.getByRole("link", { name: "backup" }).click();
  const run = await cluster.api.runCronJob({ name: "backup" });
  await row(page, run.name).toEqual([expect.stringContaining("succeeded")]);
});

test("an Environment is a live graph, and only its HTTP entry points are links", async () => {
  const book = (name: string, steps: object[]) =>
    object("TaskBook", name, { mode: "manual", target: { nodes: ["n1"] }, steps });
  const resource = (name: string, spec: object) =>
    object("Resource", name, { environment: "staging", ...spec });
  await apply(
    book("db-up", [{ shell: latch("made") }, { output: { port: 5432 } }]),
    object("Environment", "staging", {
      entrypoints: ["https://staging.example.com", "javascript:alert(1)"],
      discover: { target: { nodes: ["n2"] }, steps: [{ output: { found: ["db", "stray"] } }] },
    }),
    resource("db", { description: MARKUP, provision: { taskBook: "db-up" } }),
    resource("constructor", { dependsOn: ["db", { external: "payments" }] }),
  );
  const page = await open("/environments");
  await page.getByRole("link", { name: "staging" }).click();
  const boxes = page.getByRole("group", { name: "Dependencies" }).getByRole("button");
  await cluster.api.environments.up({ name: "staging" });
  await texts(boxes).toContainEqual(expect.stringContaining(`db ${MARKUP} provisioning`));
  writeFileSync(at("made"), "");
  await texts(boxes).toEqual([
    "constructor up missing",
    `db ${MARKUP} up healthy`,
    "payments external",
    "stray unexpected",
  ]);
  expect(await page.locator(".graph > div > svg path").count()).toBe(2);
  await texts(page.locator("main a[target]")).toEqual(["https://staging.example.com"]);
  await texts(page.getByText("javascript:")).toEqual(["javascript:alert(1)"]);

  await boxes.nth(1).click();
  await texts(page.getByRole("complementary")).toEqual([
    expect.stringMatching(/Needed by constructor Outputs port: 5432$/),
  ]);
  await page.getByRole("complementary").getByRole("link", { name: "db", exact: true }).click();
  await row(page, "db-up").toEqual(["needs TaskBook db-up provision"]);
});

test("search leads to any object, by the keyboard alone", async () => {
  const annotations = { note: `zebra ${MARKUP}` };
  const secret = { target: { nodes: ["n1"] }, values: { password: "s3cret" } };
  await apply(object("Secret", "vault", secret, { annotations }));
  const page = await open("/");
  await title(page).toEqual(["Nodes"]);
  await press(page, "/");
  await title(page).toEqual(["Search"]);
  await page.keyboard.type("zebra <b>");
  await row(page, "vault").toEqual([expect.stringMatching(/^vault Secret default .*zebra <img/)]);
  await press(page, "ArrowDown", "Enter");
  await texts(page.locator(".manifest")).toEqual([expect.stringContaining("password:")]);
  expect(await page.content()).not.toContain("s3cret");
  expect(await page.locator("main img").count()).toBe(0);
});

test("shortcuts reach every view, and the theme follows the system until one is chosen", async () => {
  const page = await open("/namespaces/empty/runs");
  await page.emulateMedia({ colorScheme: "dark" });
  await title(page).toEqual(["Runs"]);
  const views = { t: "TaskBooks", c: "CronJobs", s: "Services", e: "Environments", v: "Events" };
  for (const [key, name] of Object.entries(views)) {
    await press(page, "g", key);
    await texts(page.getByRole("heading", { level: 2 })).toEqual([`No ${name} yet`]);
  }
  await press(page, "?");
  await texts(page.getByRole("dialog")).toEqual([expect.stringContaining("Go to Nodes g n")]);
  await press(page, "Escape", "g", "n");
  await page.getByRole("link", { name: "n2: alive" }).waitFor();
  await press(page, "j", "ArrowDown");
  const outline = await page.locator(":focus").evaluate((it) => getComputedStyle(it).outlineStyle);
  expect(outline).toBe("solid");
  await press(page, "Enter");
  await title(page).toEqual(["n2"]);

  const isDark = () =>
    page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)) < 128);
  expect(await isDark()).toBe(true);
  await press(page, "t");
  await page.reload();
  await title(page).toEqual(["n2"]);
  expect(await isDark()).toBe(false);
});

test("a Service shows its split, and the requests of all ingress nodes", async () => {
  const page = await open("/services");
  await row(page, "hello").toEqual([expect.stringContaining("2 of 2 1.0 75% 2.0 25%")]);
  await page.getByRole("link", { name: "hello" }).click();
  const answer = await page.waitForResponse(async (response) => {
    if (!response.url().endsWith("/requests")) return false;
    const { versions } = await response.json();
    return sum(versions.flatMap((it) => it.requests)) === 40;
  });
  const [good, bad] = (await answer.json()).versions;
  expect([good.version, sum(good.errors), bad.version]).toEqual(["1.0", 0, "2.0"]);
  expect(bad.errors).toEqual(bad.requests);

  await page.locator(".bars > div:has(.errors i)").first().hover();
  const rate = bad.errors.find(Boolean) / 5;
  await texts(page.locator("figcaption")).toEqual([
    expect.stringContaining(`2.0 ${rate} failed ${rate}`),
  ]);
});

test("a user with a role in one namespace starts there, and is told what is not theirs", async () => {
  const binding = { role: "viewer", users: ["guest"] };
  await apply(
    object("User", "guest"),
    object("RoleBinding", "guest", binding, { namespace: "empty" }),
  );
  const { token, id } = await cluster.api.users.createToken({ user: "guest" });
  const { httpUrl } = await cluster.api.users.createSignInCode();
  const page = await openPage(`${httpUrl}/ui/taskbooks`, { expected: FAILED_REQUESTS });
  await page.getByLabel("Or paste a token").fill("tend_wrong");
  await press(page, "Enter");
  await texts(page.getByRole("alert")).toEqual([expect.stringContaining("token is unknown")]);
  await page.getByLabel("Or paste a token").fill(` ${token} `);
  await press(page, "Enter");
  await texts(page.getByRole("heading", { level: 2 })).toEqual(["No TaskBooks yet"]);
  await texts(page.getByRole("option")).toEqual(["empty"]);
  expect(await page.evaluate(() => localStorage.length)).toBe(0);

  await page.goto(`${httpUrl}/ui/namespaces/default/runs`);
  await texts(page.getByRole("alert")).toEqual([expect.stringContaining("You may not see this")]);
  await page.getByLabel("Namespace").selectOption("empty");
  await texts(page.getByRole("heading", { level: 2 })).toEqual(["No runs yet"]);

  await cluster.api.users.revoke("guest", id);
  await texts(page.getByRole("alert")).toEqual([expect.stringContaining("revoked")]);
});

test("an object that is deleted, or a page that never was, says so", async () => {
  const cronJob = object("CronJob", "brief", { schedule: "0 0 29 2 *", ...IDLE_WORK });
  const page = await open("/namespaces/default/cronjobs/brief", { expected: FAILED_REQUESTS });
  const alert = texts(page.getByRole("alert"));
  await alert.toEqual([expect.stringContaining("Not found")]);
  await apply(cronJob);
  await alert.toEqual([]);
  await cluster.api.delete([referenceTo(cronJob)]);
  await alert.toEqual([expect.stringContaining("Not found")]);
  await page.goto(new URL("/ui/nonsense", page.url()).href);
  await title(page).toEqual(["Not found"]);
});

test("nodes are shown by Zone with live health, and the page outlives its peer", async () => {
  const page = await open("/nodes", { expected: FAILED_REQUESTS });
  const zone = (name: string) => page.getByRole("region", { name });
  await texts(zone("fra").locator("header")).toEqual([`fra ${MARKUP} 1 of 1 node alive`]);
  await labels(zone("fra").locator(".tile")).toEqual(["n1: alive, leader"]);
  await cluster.dev("kill", "n2");
  await labels(zone("In no Zone").locator(".tile")).toEqual([
    expect.stringMatching(/suspect|dead/),
  ]);

  await cluster.dev("kill", "n1");
  await texts(page.locator(".banner")).toEqual([expect.stringContaining("Reconnecting")]);
  expect(await page.locator(".tile").count()).toBe(2);
  await cluster.dev("start", "n1");
  await apply(object("Zone", "hel", { target: { nodes: ["n2"] } }));
  await texts(zone("hel").getByRole("heading")).toEqual(["hel"]);
  await texts(page.locator(".banner")).toEqual([]);
});

function sum(numbers: number[]) {
  return numbers.reduce((total, number) => total + number, 0);
}
