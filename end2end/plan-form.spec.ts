import {
  apply,
  deployment,
  expect,
  header,
  region,
  save,
  test,
  visit,
  visitOnceKnown,
} from "./support/dashboard.ts";

test("a refused form keeps its input, and the error is by the field", async ({ page, namespace, browserConsole }) => {
  browserConsole.allow(/422/);
  await visit(page, "/plans/new");
  await page.getByLabel("Name", { exact: true }).fill("Backwards");
  await page.getByRole("radio", { name: "Namespaces" }).check();
  await page.getByLabel("Search or type namespaces").fill(namespace);
  await page.getByRole("checkbox", { name: namespace }).check();
  await page.getByRole("radio", { name: "One window" }).check();
  await page.getByLabel("Starts").fill("2099-03-02T10:00");
  await page.getByLabel("Ends").fill("2099-03-01T10:00");
  await page.getByRole("button", { name: "Save and activate" }).click();

  await expect(page.locator("[data-field='timeRange.endAt']").getByRole("alert")).toHaveText("Must be after the start");
  await expect(page.getByLabel("Ends")).toBeFocused();
  await expect(page.getByLabel("Name", { exact: true })).toHaveValue("Backwards");

  await page.getByLabel("Ends").fill("2099-03-03T10:00");
  await save(page, "Save and activate");
  await expect(header(page)).toContainText("Scheduled");
});

test("the preview follows the form", async ({ page, namespace }) => {
  const settings = {
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { namespace, name: "flags", labels: { app: "web" } },
  };
  await apply(settings, deployment(namespace, "web"));
  await visitOnceKnown(page, `/applications/web.${namespace}`);
  await visit(page, `/plans/new?application=web.${namespace}`);
  const preview = region(page, "Preview");
  await preview.getByText("Show 2 objects", { exact: true }).click();
  await expect(preview.getByText(`ConfigMap ${namespace}/flags`)).toBeVisible();

  await page.getByRole("button", { name: "No deploys" }).click();
  await expect(page.getByRole("checkbox", { name: "Image changes" })).toBeChecked();
  await expect(page.getByRole("checkbox", { name: /^Creating/ })).not.toBeChecked();
  await page.getByRole("button", { name: "Show the policies as YAML" }).click();
  await expect(preview.getByText("kind: ValidatingAdmissionPolicy")).toBeVisible();
  await page.keyboard.press("Escape");

  await page.getByText("Exclusions, extra kinds").click();
  await page.getByLabel("Exclusions").fill("\ufeff ConfigMap/flags ,\r\nJob\r\n");
  await expect(preview.getByLabel("Covered objects").getByRole("listitem")).toHaveText([`Deployment ${namespace}/web`]);

  await save(page, "Save as draft");
  await expect(header(page)).toContainText("Draft");
  await expect(region(page, "Terms")).toContainText("ConfigMap/flags, Job");
});

test.describe("in a browser on the other side of the world", () => {
  test.use({ timezoneId: "Asia/Tokyo" });

  test("a weekly plan keeps its own zone, and the calendar names the one that it shows", async ({
    page,
    namespace,
  }) => {
    await visit(page, "/plans/new");
    await page.getByLabel("Name", { exact: true }).fill("Weekends");
    await page.getByRole("radio", { name: "Namespaces" }).check();
    await page.getByLabel("Search or type namespaces").fill(namespace);
    await page.getByRole("checkbox", { name: namespace }).check();
    await page.getByRole("radio", { name: "Every week" }).check();
    await page.getByLabel("Time zone").fill("America/Phoenix");
    await page.getByRole("button", { name: "Add window" }).click();
    const second = page.getByRole("group", { name: "Window 2" });
    await second.getByLabel("Start day").selectOption("Tuesday");
    await second.getByLabel("End day").selectOption("Wednesday");
    await page.getByRole("group", { name: "Window 1" }).getByRole("button", { name: "Remove" }).click();
    await expect(second).toBeHidden();
    await save(page, "Save and activate");
    await expect(region(page, "Terms").getByText("Every")).toHaveText(
      "Every Tuesday 16:00 to Wednesday 08:00, America/Phoenix",
    );

    await visit(page, "/plans/calendar");
    await page.getByRole("link", { name: "Next month" }).click();
    const bar = page.getByRole("link", { name: "Weekends" }).nth(1);
    await expect(page.getByText("Times are in Asia/Tokyo").last()).toBeVisible();
    await expect(bar).toHaveText("Weekends 08:00–00:00");
    await expect(bar).toHaveCSS("grid-column", "3 / span 1");

    await visit(page, page.url());
    await page.getByLabel("Time zone").fill("America/Phoenix");
    await expect(bar).toHaveText("Weekends 16:00–08:00");
    await expect(bar).toHaveCSS("grid-column", "2 / span 2");
  });
});
