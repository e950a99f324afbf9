import { apply, deployment, expect, region, test, visit, visitOnceKnown } from "./support/dashboard.ts";

test("the list is searched, filtered, sorted and paged by its address", async ({ page, namespace }) => {
  const idle = Array.from({ length: 51 }, (_, index) => deployment(namespace, `idle-${index + 10}`, { replicas: 0 }));
  await apply(...idle, deployment(namespace, "web", { tag: "crash" }));
  const names = page.locator("tbody a.name");

  await visit(page, "/applications");
  await page.getByLabel("Namespace").fill(namespace);
  await expect(page.getByText("1–50 of 52")).toBeVisible();
  await page.getByRole("link", { name: "Next" }).click();
  await expect(names).toHaveText(["idle-60", "web"]);

  await page.getByRole("link", { name: "Name", exact: true }).click();
  await expect(names.first()).toHaveText("web");
  await expect(page.getByRole("columnheader", { name: "Name", exact: true })).toHaveAttribute(
    "aria-sort",
    "descending",
  );

  await visit(page, page.url());
  await page.keyboard.press("/");
  await page.keyboard.type("idle-6");
  await expect(names).toHaveText(["idle-60"]);
  await expect(page.getByRole("searchbox")).toBeFocused();

  await page.getByLabel("Health").selectOption("Down");
  await expect(page.getByText("Nothing matches")).toBeVisible();
  await page.getByRole("searchbox").clear();
  await expect(names).toHaveText(["web"]);
  await page.reload();
  await expect(names).toHaveText(["web"]);
  await expect(page.getByLabel("Health")).toHaveValue("down");
});

test("an application's page explains it, and follows it", async ({ page, namespace }) => {
  const selector = { app: "web" };
  const service = {
    apiVersion: "v1",
    kind: "Service",
    metadata: { namespace, name: "front" },
    spec: { selector, ports: [{ port: 80 }] },
  };
  await apply(service, deployment(namespace, "web"));
  await visitOnceKnown(page, `/applications/web.${namespace}`);
  await expect(page.getByText("the label app")).toBeVisible();
  await expect(region(page, "Resource graph").locator("svg a")).toContainText(["front", "web"]);
  await expect(region(page, "Pods")).toContainText("Ready");

  await page.getByRole("searchbox").fill("we");
  await apply(deployment(namespace, "web", { tag: "crash" }));
  await expect(region(page, "Pods")).toContainText("CrashLoopBackOff");
  await expect(page.getByRole("searchbox")).toBeFocused();
  await expect(page.getByRole("searchbox")).toHaveValue("we");
});

test("the page says when it is offline", async ({ page, browserConsole }) => {
  browserConsole.allow(/ERR_FAILED.*\/live/);
  await page.route("/live", (route) => route.abort());
  await page.goto("/applications");
  await expect(page.getByText("Live updates are offline")).toBeVisible();
  await page.unroute("/live");
  await expect(page.getByText("Live updates are offline")).toBeHidden();
});
