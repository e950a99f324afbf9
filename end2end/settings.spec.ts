import { apply, confirm, deployment, expect, region, test, visit, visitOnceKnown } from "./support/dashboard.ts";

test("excluding a namespace hides its applications", async ({ page, namespace, browserConsole }) => {
  browserConsole.allow(/422/);
  await apply(deployment(namespace, "web"));
  await visitOnceKnown(page, `/applications/web.${namespace}`);
  await visit(page, "/settings");
  const excluded = page.getByLabel("Excluded namespaces");
  const before = await excluded.inputValue();

  await excluded.fill(`${before}\nNot_A_Name`);
  await page.getByRole("button", { name: "Save namespaces" }).click();
  await expect(region(page, "Discovery").getByRole("alert").first()).toContainText(/not_a_name/i);

  await excluded.fill(`${before}\r\n ${namespace}, `);
  await page.getByRole("button", { name: "Save namespaces" }).click();
  await expect(page.getByText("Excluded namespaces saved")).toBeVisible();
  expect((await excluded.inputValue()).split("\n")).toContain(namespace);
  await expect.poll(async () => (await page.request.get(`/applications/web.${namespace}`)).status()).toBe(404);
});

test("a controller is trusted and removed, and Kyverno is offered only where installed", async ({ page }) => {
  await visit(page, "/settings");
  await expect(page.getByRole("radio", { name: "Native" })).toBeChecked();
  await expect(page.getByRole("radio", { name: /^Kyverno/ })).toBeDisabled();

  await confirm(page, "Add controller", { "Service account": "vault/rotator", Resources: "secrets,configmaps" });
  const row = page.getByRole("listitem").filter({ hasText: "vault/rotator" });
  await expect(row).toContainText("secrets, configmaps");
  await confirm(row, "Remove");
  await expect(row).toBeHidden();
});

test("the chosen theme is in the first paint of the next page", async ({ page }) => {
  await visit(page, "/");
  await page.getByRole("button", { name: "Account" }).click();
  await page.getByRole("button", { name: "Dark" }).click();
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
  await page.getByRole("button", { name: "Compact" }).click();
  await expect(page.getByRole("button", { name: "Compact" })).toHaveAttribute("aria-pressed", "true");
  expect(await (await page.request.get("/plans")).text()).toContain('data-theme="dark" data-density="compact"');

  await visit(page, "/profile");
  await region(page, "Preferences").getByLabel("Theme").selectOption("");
  await region(page, "Preferences").getByLabel("Density").selectOption("");
  await page.getByRole("button", { name: "Save preferences" }).click();
  await expect(page.locator("html")).toHaveAttribute("data-theme", "system");
});
