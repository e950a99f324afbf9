import { AxeBuilder } from "@axe-core/playwright";
import { expect, type Page } from "@playwright/test";

/** Desktop in light and phone in dark: between them, every colour and every layout. */
const SETUPS = [
  { colorScheme: "light", width: 1360 },
  { colorScheme: "dark", width: 375 },
] as const;

/** Opens the address, notes each serious accessibility fault and any overflow, and returns the status. */
export async function examine(page: Page, address: string) {
  const response = await page.goto(address);
  // A complaint about hydration comes only once the scripts have run. They then try the stream, on pages in the shell.
  if (await page.locator("#app").count()) await expect(page.locator("html")).toHaveAttribute("data-live");
  for (const [pass, { colorScheme, width }] of SETUPS.entries()) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 860 });
    // The first pass leaves axe-core in the page.
    const { violations } = await new AxeBuilder({ page, axeSource: pass === 0 ? undefined : ";" })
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
  return response?.status();
}
