import { examine } from "./support/accessibility.ts";
import { apply, deployment, plan, scale, test, untilProven, visitOnceKnown } from "./support/dashboard.ts";

test("no page has a serious accessibility fault, or overflows a phone", async ({ page, namespace, browserConsole }) => {
  browserConsole.allow(/404.*\/unknown/);
  await apply(deployment(namespace, "web"), deployment(namespace, "worker", { tag: "crash" }), plan(namespace));
  await visitOnceKnown(page, `/plans/${namespace}`);
  await untilProven(page);
  await scale("alice", namespace, "web", 2);

  const applications = [`/applications?namespace=${namespace}`, `/applications/worker.${namespace}`];
  const plans = ["/plans", "/plans/calendar", "/plans/new", `/plans/${namespace}`, `/plans/${namespace}/edit`];
  for (const address of ["/", ...applications, ...plans, "/violations", "/settings", "/unknown"])
    await examine(page, address);
  await page.goto("/enroll");
  await page.context().clearCookies();
  for (const address of ["/enroll", "/login"]) await examine(page, address);
});
