import { readFileSync } from "node:fs";
import { examine } from "./support/accessibility.ts";
import {
  apply,
  deployment,
  expect,
  kubectl,
  OWNER,
  plan,
  region,
  scale,
  test,
  untilProven,
  userId,
  visitOnceKnown,
} from "./support/dashboard.ts";

/** A cluster test keeps this list complete, so a new page is walked without being named here. */
const PERMISSIONS = new URL("../tests/cluster/fixtures/permissions.yaml", import.meta.url);
const ROUTES = readFileSync(PERMISSIONS, "utf8").match(/(?<=^ {2})\/\S*(?=:)/gm) ?? [];
const NOT_A_PAGE = /^\/(assets|healthz|readyz|metrics|live|login\/callback|api\/openapi)|\/export$|\/snapshots\//;
/** These need an installed Trilio, and trilio.spec.ts examines them. */
const OF_TRILIO = /^\/(trilio\/instances|operators)\//;
/** It is by far the largest page, and api-reference.spec.ts examines it. */
const API_REFERENCE = "/api/docs";
const FOR_STRANGERS = ["/enroll", "/login"];

test("no page has a serious accessibility fault, complains in the console, or overflows a phone", async ({
  page,
  holdfast,
  namespace,
  browserConsole,
}) => {
  test.slow();
  browserConsole.allow(/404.*\/unknown/);
  const application = `worker.${namespace}`;
  const own = (kind: string, spec: object) => ({ ...plan(namespace), kind, spec: { name: namespace, ...spec } });
  const role = own("Role", { scopesAndPermissions: [{ scope: "plans", level: "ReadOnly" }] });
  await apply(deployment(namespace, "worker"), plan(namespace), role, own("Group", { assignedRoles: [namespace] }));
  await visitOnceKnown(page, `/plans/${namespace}`);
  await untilProven(page);
  await scale("alice", namespace, "worker", 2);
  await visitOnceKnown(page, `/applications/${application}/history`);
  await expect(region(page, "Snapshots")).toContainText("Was healthy");
  await kubectl("bob", ["-n", namespace, "set", "image", "deployment/worker", "main=registry.example.com/worker:crash"]);
  await expect(region(page, "Incident")).toBeVisible();
  await expect(region(page, "Snapshots")).toContainText("Generation 2");

  const user = await userId(holdfast, OWNER);
  const address = (route: string) =>
    route
      .replace("/applications/{id}", `/applications/${application}`)
      .replace("/users/{id}", `/users/${user}`)
      .replace("{id}", namespace)
      .replace("{generation}", "2")
      .replace("{step}", "scheduling")
      .replace(/\/rollback$/, "/rollback?to=1")
      .replace(/\/compare$/, "/compare?from=1&to=2");
  const isElsewhere = (route: string) => OF_TRILIO.test(route) || [API_REFERENCE, ...FOR_STRANGERS].includes(route);
  const routes = ROUTES.filter((route) => !NOT_A_PAGE.test(route) && !isElsewhere(route));
  expect(routes).toEqual(expect.arrayContaining(["/", "/violations"]));
  for (const route of routes) expect.soft(await examine(page, address(route)), route).toBe(200);
  expect(await examine(page, "/unknown")).toBe(404);

  await page.goto("/enroll");
  await page.context().clearCookies();
  for (const route of FOR_STRANGERS) await examine(page, route);
});
