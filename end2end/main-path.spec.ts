import {
  apply,
  confirm,
  createNamespace,
  deployment,
  enroll,
  header,
  save,
  scale,
  untilLive,
  untilProven,
  untilScaling,
  visit,
} from "./support/dashboard.ts";
import { expect, test } from "./support/index.ts";

test("sign in, freeze an application, see a change refused, and lift the freeze", async ({ page, holdfast }) => {
  const namespace = await createNamespace();

  await test.step("enrol, sign out and sign in", async () => {
    await enroll(page, holdfast, "first@example.com");
    await untilLive(page);
    await page.getByRole("button", { name: "Account" }).click();
    await page.getByRole("button", { name: "Sign out" }).click();
    await expect(page).toHaveURL("/login");
    await page.goto(`/applications?namespace=${namespace}`);
    await page.getByRole("button", { name: "Sign in with a passkey" }).click();
    await expect(page).toHaveURL(`/applications?namespace=${namespace}`);
  });

  await test.step("an application appears without a reload", async () => {
    await untilLive(page);
    await expect(page.getByRole("row")).toHaveCount(0);
    await apply(deployment(namespace, "checkout"));
    await expect(page.getByRole("row", { name: "checkout" })).toContainText("Healthy");
  });

  await test.step("freeze it", async () => {
    await page.getByRole("link", { name: "checkout" }).click();
    await page.getByRole("link", { name: "Freeze" }).click();
    await untilLive(page);
    await page.getByLabel("Name", { exact: true }).fill("Spring sale");
    await save(page, "Save and activate");
    await untilProven(page);
  });
  const planPage = page.url();

  await test.step("kubectl is refused, and the attempt appears", async () => {
    await visit(page, `/violations?namespace=${namespace}`);
    const refused = await scale("alice", namespace, "checkout", 5);
    expect(refused.success).toBe(false);
    expect(refused.stderr).toContain("Spring sale");
    const row = page.getByRole("row", { name: `Scale Deployment ${namespace}/checkout` });
    await expect(row.getByRole("cell")).toContainText(["alice@example.com", "Spring sale", "Refused"]);
  });

  await test.step("after cancelling, the same command works", async () => {
    await visit(page, planPage);
    await confirm(page, "Cancel plan");
    await expect(header(page)).toContainText("Canceled");
    await untilScaling("passes", "alice", namespace, "checkout", 5);
    expect(await scale("alice", namespace, "checkout", 5)).toMatchObject({ success: true });
  });
});
