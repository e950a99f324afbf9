import { examine } from "./support/accessibility.ts";
import { expect, region, test, visit } from "./support/dashboard.ts";

test("the API reference shows every described operation, and leads to its types", async ({ page }) => {
  await visit(page, "/");
  await page.getByRole("button", { name: "Account" }).click();
  await page.getByRole("link", { name: "API reference" }).click();
  const { paths } = (await (await page.request.get("/api/openapi.json")).json()) as { paths: Record<string, object> };
  await expect(page.locator(".method")).toHaveCount(Object.values(paths).flatMap(Object.keys).length);

  const create = region(page, "Plans").getByRole("group").filter({ hasText: "Create a plan" });
  await create.getByText("Create a plan").click();
  await expect(create).toContainText("write-plans");
  await create.getByRole("link", { name: "Terms" }).click();
  await expect(page.locator("#type-Terms").getByText("requireApproval")).toBeVisible();
  await examine(page, "/api/docs#post-plans");
});
