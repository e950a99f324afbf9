import { readFile } from "node:fs/promises";
import { examine } from "./support/accessibility.ts";
import { apply, deployment, expect, header, kubectl, region, test, untilLive, visitOnceKnown } from "./support/dashboard.ts";

test("a bad image breaks an application, the incident names the change and its author, and a rollback restores it", async ({
  page,
  namespace,
}) => {
  test.slow();
  const application = `/applications/checkout.${namespace}`;
  const run = async (...args: string[]) => {
    const result = await kubectl("bob", ["-n", namespace, ...args]);
    expect(result).toMatchObject({ success: true });
    return result.stdout;
  };
  const member = (kind: string, name: string, rest: object) => ({
    apiVersion: "v1",
    kind,
    metadata: { namespace, name, labels: { app: "checkout" } },
    ...rest,
  });
  await apply(member("Secret", "keys", { stringData: { password: "planted" } }), deployment(namespace, "checkout"));
  await visitOnceKnown(page, `${application}/history`);
  await expect(region(page, "Snapshots")).toContainText("Was healthy");

  await apply(member("ConfigMap", "flags", { data: { beta: "on" } }));
  await run("set", "image", "deployment/checkout", "main=registry.example.com/checkout:missing");
  await expect(region(page, "Timeline")).toContainText("checkout:1.0 → missing");

  // Three clicks from the list to restored.
  await page.goto(`/applications?namespace=${namespace}`);
  await page.getByRole("link", { name: "checkout", exact: true }).click();
  const incident = region(page, "Incident");
  await expect(incident).toContainText("An image cannot be pulled");
  await expect(incident).toContainText("image registry.example.com/checkout:1.0 → missing");
  await expect(incident).toContainText("bob@example.com");
  await examine(page, application);
  await incident.getByRole("link", { name: "Roll back to last healthy" }).click();
  await expect(region(page, "Will be restored").locator("ins")).toHaveText("registry.example.com/checkout:1.0");
  const preview = page.url();
  await examine(page, preview);
  await untilLive(page);
  // On a slow machine the ConfigMap is a healthy generation of its own, and so not added since.
  const ticks = await page.getByLabel("Remove flags").all();
  for (const tick of ticks) await tick.check();
  await page.getByRole("button", { name: "Roll back" }).click();

  await expect(page.locator("#rollback")).toContainText("The application became healthy.");
  await expect(region(page, "Timeline")).toContainText("Healthy again");
  await expect(incident).toBeHidden();
  expect(await run("get", "deployment/checkout", "-o", "jsonpath={..image}")).toBe("registry.example.com/checkout:1.0");
  expect((await run("get", "configmaps")).includes("flags")).toBe(ticks.length === 0);

  const first = region(page, "Snapshots").getByRole("listitem").last();
  await first.getByRole("button", { name: "Pin" }).click();
  await expect(first).toContainText("Pinned");
  const [download] = await Promise.all([page.waitForEvent("download"), first.getByText("Download").click()]);
  expect(await readFile(await download.path(), "utf8")).toMatch(/password: "?•/);
  await page.getByRole("button", { name: "Force sync" }).click();
  await expect(header(page)).toContainText("Synced");
  await examine(page, page.url());

  await page.getByRole("link", { name: "Compare" }).click();
  await expect(page.locator("del", { hasText: "checkout:missing" })).toBeVisible();
  await examine(page, page.url());

  await page.goto(preview);
  await expect(page.locator("#verdict")).toContainText("Nothing to restore");
  await expect(page.getByLabel("Reason")).toHaveCount(0);

  await page.goto(`/changes?namespace=${namespace}`);
  await untilLive(page);
  await page.getByLabel("Search authors").fill("bob");
  await expect(region(page, "Timeline").getByRole("listitem")).toHaveCount(1);
  await page.getByRole("link", { name: "→ missing" }).click();
  await expect(region(page, "What changed")).toContainText("Changed by bob@example.com");
  await examine(page, page.url());
  await examine(page, "/changes");
});
