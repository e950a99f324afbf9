import { gzipSync } from "node:zlib";
import { apply, deployment, expect, region, plan, test, visit } from "./support/dashboard.ts";

const KB = 1000;

test("a full list stays within the size budgets", async ({ page, namespace }) => {
  await apply(...Array.from({ length: 50 }, (_, index) => deployment(namespace, `service-${index}`, { replicas: 0 })));
  const address = `/applications?namespace=${namespace}`;
  await visit(page, address);
  await expect(page.locator("tbody tr")).toHaveCount(50);

  const assets = await page.evaluate(() => performance.getEntriesByType("resource").map((entry) => entry.name));
  const gzipped = async (addresses: string[]) => {
    expect(addresses).toHaveLength(2);
    const bodies = await Promise.all(addresses.map(async (address) => (await page.request.get(address)).body()));
    return bodies.reduce((sum, body) => sum + gzipSync(body).length, 0);
  };
  const ending = (pattern: RegExp) => assets.filter((asset) => pattern.test(asset));
  expect(await gzipped([address, ...ending(/\.css$/)])).toBeLessThanOrEqual(30 * KB);
  expect(await gzipped(ending(/\.(js|wasm)$/))).toBeLessThanOrEqual(280 * KB);
  expect(assets.filter((asset) => new URL(asset).origin !== new URL(page.url()).origin)).toEqual([]);
});

test.describe("without scripts", () => {
  test.use({ javaScriptEnabled: false });

  test("pages are readable, and forms work", async ({ page, namespace }) => {
    await apply(deployment(namespace, "web"), plan(namespace, { phase: "draft" }));
    await expect(async () => {
      await page.goto(`/applications?namespace=${namespace}`);
      expect(await page.locator("tbody a.name").allTextContents()).toEqual(["web"]);
    }).toPass();

    await page.goto(`/plans/${namespace}/edit`);
    await page.getByRole("button", { name: "No deletes" }).click();
    await page.getByRole("button", { name: "Save changes" }).click();
    await expect(region(page, "Terms")).toContainText("Deleting objects");
  });
});
