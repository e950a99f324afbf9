import { AxeBuilder } from "@axe-core/playwright";
import type { Page } from "@playwright/test";
import { apply, deployment, expect, plan, scale, test, untilProven, visitOnceKnown } from "./support/dashboard.ts";

/** Desktop in light and phone in dark: between them, every colour and every layout. */
const SETUPS = [
  { colorScheme: "light", width: 1360 },
  { colorScheme: "dark", width: 375 },
] as const;

async function examine(page: Page, address: string) {
  await page.goto(address);
  for (const { colorScheme, width } of SETUPS) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 860 });
    const { violations } = await new AxeBuilder({ page })
      .setLegacyMode()
      .options({ resultTypes: ["violations"] })
      .analyze();
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    expect
      .soft(
        serious.map(({ id, nodes }) => `${id}: ${nodes[0]?.html}`),
        `${address} at ${width}`,
      )
      .toEqual([]);
    expect
      .soft(await page.evaluate(() => document.documentElement.scrollWidth), `${address} fits`)
      .toBeLessThanOrEqual(width);
  }
}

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
