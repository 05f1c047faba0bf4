import { expect, test } from "vitest";
import { transportOf } from "../../apis/git-names.ts";
import { gitPath, gitRef, gitUrl } from "../../apis/schema/git.ts";
import { kindNamed } from "../../apis/kinds/index.ts";
import { placeOfInclude, shownIncludedPath } from "../../apis/manifests/repository-includes.ts";

test.for([
  ["ssh://git@example.com/infra.git", "ssh"],
  ["ssh://git@[::1]:2222/~/infra.git", "ssh"],
  ["git@example.com:team/infra.git", "ssh"],
  ["https://example.com:8443/team/infra", "https"],
  ["/srv/git/my infra.git", "file"],
  ["file:///srv/git/infra.git", "file"],
])("%s is fetched by %s", ([url, transport]) => {
  expect([gitUrl().parse(url), transportOf(url!)]).toEqual([url, transport]);
});

test.for([
  "ext::true",
  "fd::7",
  "git://example.com/infra.git",
  "--upload-pack=true",
  "ssh://-oProxyCommand=true/x",
  "ssh://-o@example.com/x",
  "example.com:-x",
  "./infra",
  "https://example.com/infra?token=hunter2",
  "https://me:hunter2@example.com/infra",
  "https://me:hunter2/x@example.com/infra",
  "https://hunter2@example.com/infra",
  "ssh://me:hunter2@example.com/infra",
  "me:hunter2@example.com:infra",
])("%s is refused, and not repeated", (url) => {
  const { error } = gitUrl().safeParse(url);
  expect(error?.issues).toHaveLength(1);
  expect(error?.issues[0]?.message).not.toContain("hunter2");
});

test("a ref is a name, and no option, range or expression", () => {
  const isRef = (ref: string) => gitRef().safeParse(ref).success;
  const good = ["main", "v1.2", "feature/x-1", "refs/pull/7/head", "4f2a9c1"];
  const bad = [
    "-x",
    "a..b",
    "main^",
    "a:b",
    "a b",
    "a\nb",
    "a*",
    "a.lock",
    "a/",
    "a//b",
    "a@{1}",
    "",
  ];
  expect([...good, ...bad].filter(isRef)).toEqual(good);
});

test("a path stays inside the repository", () => {
  const paths = ["", "./", "/site/", "a/../b", "..", "a/../../b"];
  expect(paths.map((path) => gitPath().safeParse(path).data)).toEqual([
    ".",
    ".",
    "site",
    "b",
    undefined,
    undefined,
  ]);
});

test.for(["base.yaml", "steps/base.yaml", "lib/base.yaml", "roles/web/steps/sub/base.yaml"])(
  "the included %s is shown by its path in git",
  (path) => {
    expect(shownIncludedPath(placeOfInclude({ repository: "infra", ref: "a/b", path }))).toBe(
      `infra@a/b:${path}`,
    );
  },
);

test("the kind is known in the plural", () => {
  expect(kindNamed("repositories").name).toBe("Repository");
});
