import { expect, test } from "vitest";
import { Paths } from "../../../daemon/ingress/routing/paths.ts";

const paths = new Paths<string>();
paths.add({ host: "", path: "/users" }, "all");
paths.add({ host: "", path: "/users/me", isExact: true }, "me");
paths.add({ host: "", path: "/users/:id", isExact: true, methods: ["GET"] }, "one");
paths.add({ host: "", path: "/:shop/orders/:id", isExact: true, methods: ["PUT"] }, "order");

test.each([
  ["GET /users/me", { target: "me", parameters: "" }],
  ["GET /users/7/", { target: "one", parameters: "id=7" }],
  ["GET /users/a&id=b+c%2F", { target: "one", parameters: "id=a%26id%3Db%2Bc%2F" }],
  ["POST /users/7", { target: "all", parameters: "" }],
  ["GET /users/7/more", { target: "all", parameters: "" }],
  ["PUT /x/orders/1", { target: "order", parameters: "shop=x&id=1" }],
  ["GET /x/orders/1", ["PUT"]],
  ["PUT //orders/1", []],
  ["GET /usersx", []],
])("%s finds %j", (line, found) => {
  const [method = "", path = ""] = line.split(" ");
  expect(paths.find(path, method)).toEqual(found);
});
