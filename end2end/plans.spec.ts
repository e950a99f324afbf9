import { readFile } from "node:fs/promises";
import {
  apply,
  confirm,
  deployment,
  enroll,
  expect,
  header,
  kubectl,
  plan,
  region,
  save,
  scale,
  test,
  untilProven,
  untilScaling,
  userId,
  visit,
  visitOnceKnown,
} from "./support/dashboard.ts";

test("a plan that needs approval waits for a second person", async ({ page, browser, holdfast, namespace }) => {
  await apply(deployment(namespace, "web"));
  await visitOnceKnown(page, `/applications/web.${namespace}`);
  await visit(page, `/plans/new?application=web.${namespace}`);
  await page.getByRole("checkbox", { name: "Require approval" }).check();
  await save(page, "Submit for approval");
  await expect(header(page)).toContainText("Needs approval");
  const approve = page.getByRole("button", { name: "Approve" });
  await expect(approve).toBeDisabled();
  await expect(approve).toHaveAccessibleDescription(/cannot decide on its approval/);

  const second = await browser.newPage();
  await enroll(second, holdfast, "approver@example.com");
  await visit(second, page.url());
  await confirm(second, "Approve");
  await untilProven(page);
  await second.close();
  await expect(region(page, "Journal").getByRole("listitem").filter({ hasText: "Approved" })).toContainText(
    "approver@example.com",
  );
});

test("a rejected plan says why, and an ended one keeps its report", async ({ page, namespace }) => {
  await apply(plan(namespace, { requireApproval: true }));
  await visitOnceKnown(page, `/plans/${namespace}`);
  await confirm(page, "Reject", { Reason: "Too wide" });
  await expect(page.locator("#reason")).toContainText("Too wide");

  await apply(plan(namespace, { requireApproval: true, description: "Narrower" }));
  await confirm(page, "Approve");
  await untilProven(page);
  await confirm(page, "Cancel plan");
  await page.locator("a[href*='saved=']").first().click();
  await expect(page.locator("body")).toContainText(/Rejected: Too wide.*Approved.*Protection ended/s);
});

test("the preview names automation that has been writing in the scope", async ({ page, namespace }) => {
  const robot = `system:serviceaccount:${namespace}:deployer`;
  await apply(deployment(namespace, "web"));
  await visitOnceKnown(page, `/applications/web.${namespace}`);
  const write = ["-n", namespace, `--as=${robot}`, "--as-group=system:masters", "label", "deployment/web", "by=robot"];
  expect(await kubectl("admin", write)).toMatchObject({ success: true });
  await visit(page, `/plans/new?application=web.${namespace}`);
  await expect(page.getByText(robot)).toBeVisible();
});

test("an invalid plan says why it failed, rather than ask for approval", async ({ page, namespace }) => {
  const scope = { type: "applications", applicationIds: [`missing.${namespace}`] };
  await apply(plan(namespace, { scope, requireApproval: true }));
  await visitOnceKnown(page, `/plans/${namespace}`);
  await expect(page.locator("#reason")).toContainText(`no application "missing.${namespace}"`);
  await expect(page.getByRole("button", { name: "Approve" })).toBeHidden();
});

test("an exemption and broken glass each let one person through", async ({ page, holdfast, namespace }) => {
  await page.context().clearCookies();
  await enroll(page, holdfast, "alice@example.com");
  const participantsIDs = [await userId(holdfast, "alice@example.com")];
  await apply(deployment(namespace, "web"), plan(namespace, { participantsIDs }));
  await visitOnceKnown(page, `/plans/${namespace}`);
  await untilProven(page);

  await confirm(page, "Grant exemption", { Name: "bob@example.com", Reason: "Load test" });
  await untilScaling("passes", "bob", namespace, "web", 2);
  expect(await scale("bob", namespace, "web", 2)).toMatchObject({ success: true });
  expect(await scale("alice", namespace, "web", 3)).toMatchObject({ success: false });
  await expect(region(page, "Recent violations").getByRole("listitem").filter({ hasText: "bob" })).toContainText(
    "Exempted",
  );

  await confirm(page, "Revoke");
  await expect(page.getByText("Nobody is exempt")).toBeVisible();
  await confirm(page, "Break glass", { Reason: "Checkout is overloaded" });
  await expect(region(page, "Exemptions").getByRole("listitem")).toContainText(/alice@example.com.*in 30 min/);
  await untilScaling("passes", "alice", namespace, "web", 3);
  await untilScaling("is refused", "bob", namespace, "web", 4);
  await page.goto("/applications");
  await expect(page.locator("#broken-glass")).toContainText(/by alice@example.com.*Checkout is overloaded/);
});

test("an exemption from a scheduled plan lasts until its window ends", async ({ page, namespace }) => {
  const timeRange = { startAt: "2999-03-01T16:00:00Z", endAt: "2999-03-04T08:00:00Z" };
  await apply(plan(namespace, { timeMode: "time_range", timeRange }));
  await visitOnceKnown(page, `/plans/${namespace}`);
  await expect(header(page)).toContainText("Scheduled");
  await confirm(page, "Grant exemption", { Name: "bob@example.com", Reason: "On call" });
  await expect(region(page, "Exemptions").getByRole("listitem").locator("time")).toHaveAttribute("datetime", timeRange.endAt);
});

test("a live update leaves an open dialog alone", async ({ page, namespace }) => {
  await apply(plan(namespace));
  await visitOnceKnown(page, `/plans/${namespace}`);
  await page.getByRole("button", { name: "Grant exemption" }).click();
  const reason = page.getByRole("dialog").getByLabel("Reason");
  await reason.fill("Half a sent");
  await apply(plan(namespace, { name: "Renamed meanwhile" }));
  await expect(page).toHaveTitle(/Renamed meanwhile/);
  await page.keyboard.type("ence");
  await expect(reason).toHaveValue("Half a sentence");
});

test("what people write stays text", async ({ page, namespace }) => {
  const name = `"It's" </textarea></title><script>alert(1)</script> &amp; {{ x }}`;
  await apply(deployment(namespace, "web"), plan(namespace, { name, description: name }));
  await visitOnceKnown(page, `/plans/${namespace}`);
  await expect(page.getByRole("heading", { level: 1 })).toHaveText(name);
  await expect(page).toHaveTitle(`${name} · Holdfast`);
  await untilProven(page);
  await scale("alice", namespace, "web", 2);

  for (const address of [
    `/plans?q=${namespace}`,
    `/violations?plan=${namespace}`,
    `/applications?namespace=${namespace}`,
  ]) {
    await page.goto(address);
    await expect(page.getByRole("link", { name })).toBeVisible();
  }
  await page.goto(`/plans/${namespace}/edit`);
  await expect(page.getByLabel("Name", { exact: true })).toHaveValue(name);
  await expect(page.getByLabel("Description")).toHaveValue(name);
  await page.goto(`/plans/${namespace}/report`);
  await expect(page.getByRole("heading", { level: 1 })).toContainText(name);
  await expect(page.locator("script")).toHaveCount(0);
});

test("reports download, also once the plan is deleted", async ({ page, namespace }) => {
  await apply(deployment(namespace, "web"), plan(namespace));
  await visitOnceKnown(page, `/plans/${namespace}`);
  await untilProven(page);
  await scale("alice", namespace, "web", 2);
  await expect(region(page, "Recent violations")).toContainText("alice@example.com");

  for (const [label, extension] of Object.entries({ Markdown: "md", JSON: "json", CSV: "csv" })) {
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      page.getByRole("link", { name: label }).click(),
    ]);
    expect(download.suggestedFilename()).toMatch(new RegExp(`^${namespace}-.*\\.${extension}$`));
    expect(await readFile(await download.path(), "utf8")).toContain("alice");
  }

  await confirm(page, "Delete");
  await expect(page.getByText("Plan deleted")).toBeVisible();
  await page.goto(`/plans/${namespace}`);
  await page.getByRole("link", { name: "Open its report" }).click();
  await expect(page.getByText("alice@example.com").first()).toBeVisible();
});

test("a copy is a draft until it is activated", async ({ page, namespace }) => {
  await apply(plan(namespace, { phase: "canceled" }));
  await visitOnceKnown(page, `/plans/${namespace}`);
  await confirm(page, "Duplicate");
  await expect(page.getByText("Copied as a draft")).toBeVisible();
  await expect(header(page)).toContainText("Draft");
  await confirm(page, "Activate");
  await untilProven(page);
});

test("a reader is told why they may not act", async ({ page, holdfast, namespace }) => {
  await apply(plan(namespace, { phase: "draft" }));
  await page.context().clearCookies();
  await enroll(page, holdfast, "reader@example.com");
  await kubectl("admin", [
    "patch",
    "-n",
    holdfast.namespace,
    `hfuser/${await userId(holdfast, "reader@example.com")}`,
    "--type=merge",
    "-p",
    JSON.stringify({ spec: { assignedRoles: ["read-only"] } }),
  ]);

  await expect.poll(async () => (await page.request.get("/plans/new")).status()).toBe(403);
  await visit(page, `/plans/${namespace}`);
  for (const name of ["Edit", "Delete", "Activate", "Grant exemption"]) {
    await expect(page.getByRole("button", { name })).toBeDisabled();
    await expect(page.getByRole("button", { name })).toHaveAccessibleDescription(/needs .* access to plans/);
  }
});
