import { expect, test } from "vitest";
import { trespassOf } from "../../../daemon/git/rights.ts";
import { editOf } from "../../../daemon/objects/edits.ts";
import { object } from "../../support/manifests.ts";

const REMOTE = "https://git.invalid/infra.git";
const repository = (name: string, spec: object) =>
  object("Repository", name, spec, { namespace: "shop" });

test.each([
  [{ url: REMOTE }, "/var/lib/tend", 1],
  [{ url: REMOTE }, "file:///var/lib/tend", 1],
  [{ url: REMOTE }, REMOTE, 0],
  [{ url: REMOTE, allow: { global: true } }, "/srv/git/other", 0],
  [{ url: "/srv/git/infra" }, "/srv/git/other", 0],
])("a Repository %j that holds one of %s has %i problems", (parent, url, count) => {
  const { record } = editOf(repository("parent", parent));
  expect(trespassOf(repository("child", { url }), undefined, record)).toHaveLength(count);
});
