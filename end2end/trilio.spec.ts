import { readFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import type { Page } from "@playwright/test";
import { examine } from "./support/accessibility.ts";
import { setTrilioRights } from "./support/account.ts";
import { confirm, expect, header, kubectl, region, test, untilLive, visit } from "./support/dashboard.ts";

const CHART = fileURLToPath(new URL("../sandbox/trilio-chart", import.meta.url));
const HELM = { timeout: 60_000 };
const TRILIO = ["-n", "trilio-system"];

test.beforeAll(() => setTrilioRights(true));
test.afterAll(() => setTrilioRights(false));

async function press(page: Page, button: string, step: string) {
  await page.getByRole("button", { name: button }).click();
  await expect(page).toHaveURL(new RegExp(`/${step}$`));
  await untilLive(page);
}

test("the wizard leads to a deployed instance, which /operators lists", async ({ page, browserConsole }) => {
  test.slow();
  browserConsole.allow(/422/);
  await visit(page, "/trilio");
  await expect(region(page, "Preflight")).toContainText("No chart is set");
  await visit(page, "/trilio/settings");
  await page.getByLabel("Chart").fill(CHART);
  await page.getByRole("button", { name: "Save settings" }).click();
  await expect(page.getByText("Settings saved")).toBeVisible();
  await visit(page, "/trilio");
  await expect(region(page, "Preflight")).toContainText("Version 5.0.0 is at");
  await expect(region(page, "Preflight")).toContainText("Fix: Install the CRDs and the snapshot controller");

  await press(page, "Next", "scope");
  await page.getByLabel("Version", { exact: true }).fill("5.0.0");
  await page.getByLabel("Log level").selectOption("Debug");
  await press(page, "Next", "resources");
  const memory = page.getByRole("group", { name: "Limits of data jobs" }).getByLabel("Memory");
  await memory.fill("4 gigs");
  await page.getByRole("button", { name: "Next" }).click();
  await expect(page.getByRole("alert").filter({ hasText: "is not a quantity" })).toBeVisible();
  await expect(memory).toBeFocused();
  await memory.fill("4Gi");
  await press(page, "Next", "scheduling");

  const kept = page.waitForResponse((response) => response.request().postData()?.includes("Exists") ?? false);
  await page.getByLabel("Tolerations").fill("- { key: backup, operator: Exists }");
  await kept;
  await page.reload();
  await expect(page.getByLabel("Tolerations")).toHaveValue("- { key: backup, operator: Exists }");
  await page.goBack();
  await expect(memory).toHaveValue("4Gi");
  await untilLive(page);
  await press(page, "Ingress", "ingress");
  await page.getByLabel("Host").fill(" Trilio.Example.com");
  await press(page, "Next", "components");
  await page.getByLabel("exporter").fill("enabled: false");
  await press(page, "Next", "values");
  await page.getByLabel("Extra Helm values").fill("standIn: { waitsFor: gate }");
  await press(page, "Next", "review");
  await expect(region(page, "Manifest")).toContainText(/memory: 4Gi.*key: backup.*host: trilio\.example\.com/s);
  await expect(region(page, "Rendered chart")).toContainText("kind: Ingress");

  await page.getByRole("button", { name: "Install" }).click();
  await expect(page.getByText("0 of 5 workloads are ready")).toBeVisible(HELM);
  await expect(header(page)).toContainText("Installing");
  await kubectl("admin", [...TRILIO, "create", "configmap", "gate"]);
  await expect(header(page)).toContainText("Deployed", HELM);
  await expect(region(page, "Components")).toContainText("k8s-triliovault-control-plane");
  const instance = page.url();

  await page.getByRole("link", { name: "Edit" }).click();
  await page.getByLabel("Log level").selectOption("Warn");
  await press(page, "Review", "review");
  await expect(region(page, "Changes").locator("del")).toHaveText(["logLevel: Debug"]);
  await expect(region(page, "Changes").locator("ins")).toHaveText(["logLevel: Warn"]);
  await page.getByRole("button", { name: "Save changes" }).click();
  await expect(region(page, "Conditions")).toContainText("Revision 2 runs version 5.0.0", HELM);
  await confirm(page, "Upgrade", { "New version": "4.0.0" });
  await expect(page.getByRole("dialog")).toContainText("A downgrade from 5.0.0 to 4.0.0 is refused");

  await visit(page, "/operators");
  const row = page.getByRole("row").filter({ hasText: "triliovault-manager.trilio-system" });
  await expect(row).toContainText("Healthy");
  await row.getByRole("link").click();
  await expect(region(page, "If you delete it")).toContainText("Trilio instance triliovault-manager");
  for (const address of [page.url(), `${instance}/edit/resources`, `${instance}/edit/review`, instance])
    await examine(page, address);

  await confirm(page, "Uninstall", { "Type its name to confirm": "triliovault" });
  await expect(page.getByRole("dialog")).toContainText("Type triliovault-manager to confirm");
  await page.getByLabel("Type its name to confirm").fill("triliovault-manager");
  await page.getByRole("dialog").getByRole("button", { name: "Uninstall" }).click();
  await expect(region(page, "Preflight")).toBeVisible(HELM);
  expect((await kubectl("admin", [...TRILIO, "get", "deployments", "-o", "name"])).stdout).toBe("");
});

test("a manifest is uploaded, and exported with the fields that the wizard does not know", async ({ page, browserConsole }) => {
  browserConsole.allow(/422/);
  const head = "apiVersion: triliovault.trilio.io/v1\nkind: TrilioVaultManager\nmetadata:\n  name: backup\n";
  await visit(page, "/trilio/new/scope");
  await confirm(page, "Import", { Manifest: `${head}spec: {}` });
  await expect(page.getByRole("dialog")).toContainText("At applicationScope: a scope is required");

  const spec = "spec:\n  applicationScope: Namespaced\n  pauseSchedule: true\n";
  const buffer = Buffer.from(`\ufeff# From Git\nkind: Namespace\n---\n${head}${spec}`.replaceAll("\n", "\r\n"));
  await page.getByLabel("File").setInputFiles({ name: "trilio.yaml", mimeType: "application/yaml", buffer });
  await expect(page.getByRole("dialog").getByRole("textbox")).toHaveValue(/pauseSchedule/);
  await page.getByRole("dialog").getByRole("button", { name: "Import" }).click();
  await expect(page.getByRole("radio", { name: "Namespaced" })).toBeChecked();
  await press(page, "Review", "review");

  const download = page.waitForEvent("download");
  await page.getByRole("link", { name: "Export for GitOps" }).click();
  expect(await readFile(await (await download).path(), "utf8")).toBe(`${head}  namespace: trilio-system\n${spec}`);
});
