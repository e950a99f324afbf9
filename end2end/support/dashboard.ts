// What the browser tests know about the dashboard's markup, and the clusters that they show it.
import type { Locator, Page } from "@playwright/test";
import { addAuthenticator, test as base, expect, type Holdfast, kubectl } from "./index.ts";

export { addAuthenticator, expect, kubectl };

export const OWNER = "owner@example.com";

type Cookies = Parameters<ReturnType<Page["context"]>["addCookies"]>[0];

/** Its `page` is signed in as an administrator, and `namespace` is a fresh one. */
export const test = base.extend<{ namespace: string }, { ownerCookies: Cookies }>({
  ownerCookies: [
    async ({ browser, holdfast }, use) => {
      const page = await browser.newPage();
      await enroll(page, holdfast, OWNER);
      const cookies = await page.context().cookies();
      await page.close();
      await use(cookies);
    },
    { scope: "worker" },
  ],
  page: async ({ page, ownerCookies }, use) => {
    await page.context().addCookies(ownerCookies);
    await use(page);
  },
  namespace: async ({}, use) => use(await createNamespace()),
});

export async function enroll(page: Page, holdfast: Holdfast, email: string): Promise<string> {
  const link = await holdfast.enroll(email);
  await addAuthenticator(page);
  await page.goto(link);
  await page.getByRole("button", { name: "Create passkey" }).click();
  await expect(page.getByRole("heading", { name: "Overview" })).toBeVisible();
  return link;
}

export async function userId(holdfast: Holdfast, email: string): Promise<string> {
  const name = `jsonpath={.items[?(@.spec.email=='${email}')].metadata.name}`;
  return (await kubectl("admin", ["get", "hfuser", "-n", holdfast.namespace, "-o", name])).stdout;
}

/** Until then, forms load a page and nothing updates. */
export async function untilLive(page: Page) {
  await expect(page.locator("html")).toHaveAttribute("data-live", "on");
}

export async function visit(page: Page, address: string) {
  await page.goto(address);
  await untilLive(page);
}

/** Presses a button that opens a dialog, fills that in by label, and confirms. */
export async function confirm(scope: Page | Locator, opener: string, fields: Record<string, string> = {}) {
  await scope.getByRole("button", { name: opener, exact: true }).click();
  const dialog = scope.getByRole("dialog");
  for (const [label, value] of Object.entries(fields)) await dialog.getByLabel(label, { exact: true }).fill(value);
  await dialog.getByRole("button").last().click();
}

/** Saves the plan form, and waits for the plan's own page. */
export async function save(page: Page, button: string) {
  await page.getByRole("button", { name: button }).click();
  await expect(page.getByRole("region", { name: "Journal" })).toBeVisible();
  await untilLive(page);
}

export const region = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
export const header = (page: Page) => page.locator("#page-header");

/** `healthy` means that the API server has really refused the plan's probe. */
export async function untilProven(page: Page) {
  await expect(region(page, "Enforcement")).toContainText("Healthy");
}

export async function apply(...items: object[]) {
  const list = JSON.stringify({ apiVersion: "v1", kind: "List", items });
  expect(await kubectl("admin", ["apply", "--server-side", "-f", "-"], list)).toMatchObject({
    success: true,
    stderr: "",
  });
}

export async function createNamespace(): Promise<string> {
  const name = `test-${crypto.randomUUID().slice(0, 8)}`;
  await apply({ apiVersion: "v1", kind: "Namespace", metadata: { name } });
  return name;
}

/** The sandbox makes a pod crash when its tag says so. */
export function deployment(namespace: string, name: string, { replicas = 1, tag = "1.0" } = {}) {
  const labels = { app: name };
  const containers = [{ name: "main", image: `registry.example.com/${name}:${tag}` }];
  const spec = {
    replicas,
    selector: { matchLabels: labels },
    template: { metadata: { labels }, spec: { containers } },
  };
  return { apiVersion: "apps/v1", kind: "Deployment", metadata: { namespace, name, labels }, spec };
}

/** A plan against scaling in `namespace`, whose ID is that of the namespace. */
export function plan(namespace: string, spec: object = {}) {
  return {
    apiVersion: "erpi.telark/v1alpha1",
    kind: "ProtectionPlan",
    metadata: { namespace: "holdfast", name: namespace },
    spec: {
      name: `Freeze ${namespace}`,
      mode: "enforce",
      scope: { type: "namespaces", namespaces: [namespace] },
      policies: [{ templateID: "block-replica-scaling" }],
      ...spec,
    },
  };
}

/** Holdfast learns of an object a moment after kubectl has written it. */
export async function visitOnceKnown(page: Page, address: string) {
  await expect.poll(async () => (await page.request.get(address)).status()).toBe(200);
  await visit(page, address);
}

export function scale(user: "alice" | "bob", namespace: string, name: string, replicas: number) {
  return kubectl(user, ["-n", namespace, "scale", "deployment", name, `--replicas=${replicas}`]);
}

/** Policies take up to a second to come and go. */
export async function untilScaling(outcome: "passes" | "is refused", ...attempt: Parameters<typeof scale>) {
  const [user, namespace, name, replicas] = attempt;
  const dryRun = ["-n", namespace, "scale", "deployment", name, `--replicas=${replicas}`, "--dry-run=server"];
  await expect.poll(async () => (await kubectl(user, dryRun)).success).toBe(outcome === "passes");
}
