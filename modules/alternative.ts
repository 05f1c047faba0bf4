import { Problem } from "../apis/problem.ts";
import { matching, oneOf, wholeNumber } from "../apis/schema/fields.ts";
import { absolutePath, defineResource, type Claims, type Facet } from "../engine/module/index.ts";
import { noFile } from "./paths/editing.ts";
import { locate } from "./paths/locate.ts";
import { CANDIDATE, readGroup, SELECTION, type Selection } from "./system/alternatives.ts";

const DEFAULT_PRIORITY = 50;

type Wish = { link: string; priority: number | undefined } | null;

const IN_USE: Facet<Selection, Selection> = {
  kind: SELECTION,
  want(wish, current) {
    if (wish.isAutomatic) return current && { ...current, isAutomatic: true };
    return current?.path === wish.path ? current : wish;
  },
};

export const alternative = defineResource({
  name: "alternative",
  summary:
    "A program that `update-alternatives` offers under a general name, and whether it is used.",
  example: `
    - alternative: { name: editor, path: /usr/bin/vim.basic }
    - alternative: { name: shop, link: /usr/local/bin/shop, path: /opt/shop-2/shop, priority: 20 }
  `,
  notes: ["Tested with Debian's `update-alternatives`, and not with Red Hat's."],
  givesWay: true,
  kind: CANDIDATE,
  facets: { inUse: IN_USE },
  subject: ["name"],
  parameters: {
    name: matching(/^\w[^\s/]*$/, "an alternative's name", "Write it like editor.").describe(
      "The general name.",
    ),
    path: absolutePath().describe("The program."),
    state: oneOf("selected", "present", "auto", "absent")
      .default("selected")
      .describe("`present` only offers it. `auto` also has the highest priority win."),
    link: absolutePath().optional().describe("The general link, which a new name needs."),
    priority: wholeNumber(-(2 ** 31), 2 ** 31 - 1)
      .optional()
      .describe("That of a new one is 50."),
  },

  claims({ name, path, state, priority, ...spec }, host): Claims<Wish> {
    const id = `${name}${path}`;
    if (state === "absent") return [{ id, part: "whole", wish: null }];
    if (!locate(path, host, { follow: true }).exists) throw noFile(path);
    const planned = [...host.overlay(CANDIDATE).known()].find(([it]) => it.startsWith(`${name}/`));
    const link = spec.link ?? readGroup(name)?.link ?? planned?.[1]?.link;
    if (link === undefined) throw noGroup(name);

    const offer = { id, part: "whole", wish: { link, priority } };
    const wish = { isAutomatic: state === "auto", path };
    return state === "present"
      ? [offer]
      : [offer, { facet: "inUse", id: name, part: "whole", wish }];
  },

  want(wish: Wish, current) {
    if (!wish) return null;
    const priority = wish.priority ?? current?.priority ?? DEFAULT_PRIORITY;
    return { link: wish.link, followers: [], ...current, priority };
  },
});

function noGroup(name: string): Problem {
  return new Problem({
    code: "NotFound",
    message: `there is no alternative "${name}"`,
    remedy: 'Correct the name, or give the "link" of a new one.',
  });
}
