import type { Page } from "@playwright/test";
import { examine } from "./support/accessibility.ts";
import {
  addAuthenticator,
  apply,
  confirm,
  createNamespace,
  deployment,
  expect,
  header,
  region,
  test,
  untilLive,
  visit,
  visitOnceKnown,
} from "./support/dashboard.ts";
import { accept, invite, revealed, signOut } from "./support/people.ts";

async function openUser(admin: Page, name: string) {
  await visit(admin, `/access?q=${name}`);
  await admin.getByRole("link", { name }).click();
  await expect(admin.getByRole("heading", { name })).toBeVisible();
  await untilLive(admin);
}

async function saveRole(admin: Page, name: string) {
  await admin.getByRole("button", { name: "Save role" }).click();
  await expect(admin.getByRole("heading", { name, exact: true })).toBeVisible();
}

test("an invited person keeps passkeys, and is put out by revocation and suspension", async ({ page, browser }) => {
  const { page: guest, authenticator } = await accept(browser, await invite(page, " Guest@Example.com", "ReadOnly"));
  await visit(guest, "/access");
  await expect(guest.getByRole("button", { name: "Invite" })).toHaveAccessibleDescription(
    /needs Admin access to users/,
  );

  await visit(guest, "/profile");
  const ways = region(guest, "Ways to sign in").getByRole("listitem");
  await expect(ways.getByRole("button", { name: "Remove" })).toHaveAccessibleDescription(/last way in/);
  await confirm(ways, "Rename", { Label: "<b>Laptop</b>" });
  await expect(ways).toContainText("<b>Laptop</b>");
  await authenticator.remove();
  await addAuthenticator(guest);
  await guest.getByRole("button", { name: "Add a passkey" }).click();
  await expect(ways).toHaveCount(2);
  await untilLive(guest);
  await confirm(ways.first(), "Remove");
  await expect(ways).toHaveCount(1);

  const [before] = await guest
    .context()
    .cookies()
    .then((all) => all.filter(({ name }) => name === "holdfast"));
  expect(before).toMatchObject({ httpOnly: true, sameSite: "Lax" });
  await signOut(guest);
  await guest.getByRole("button", { name: "Sign in with a passkey" }).click();
  await untilLive(guest);
  expect((await guest.context().cookies()).map(({ value }) => value)).not.toContain(before?.value);

  await openUser(page, "guest@example.com");
  await confirm(region(page, "Sessions"), "Revoke");
  await expect(guest).toHaveURL("/login");
  await guest.getByRole("button", { name: "Sign in with a passkey" }).click();
  await untilLive(guest);
  await confirm(header(page), "Suspend");
  await expect(guest).toHaveURL("/login");
  await guest.getByRole("button", { name: "Sign in with a passkey" }).click();
  await expect(guest.getByRole("alert")).toContainText("not accepted");
  await guest.close();

  await visit(page, "/audit?q=guest");
  await expect(page.getByRole("row", { name: /the user is suspended/ })).toBeVisible();
  const suspension = page.getByRole("row", { name: /User guest@example.com/ }).first();
  await suspension.getByText("manage-users").click();
  await expect(suspension).toContainText(/suspended\s*false\s*true/);
});

test("a role that is limited to a namespace shows no other, and runs out by itself", async ({
  page,
  browser,
  namespace,
}) => {
  const other = await createNamespace();
  await apply(deployment(namespace, "mine"), deployment(other, "theirs"));
  await visitOnceKnown(page, `/applications/theirs.${other}`);
  await visit(page, "/access/roles/new");
  await page.getByLabel("Name", { exact: true }).fill("Tenant");
  await page.getByRole("radiogroup", { name: "Applications" }).getByLabel("Contributor").check();
  await page.getByLabel("Applications: namespaces").fill(` ${namespace.toUpperCase()}, `);
  await page.getByText("Deny rules").first().click();
  await page.getByLabel("May not force a sync").check();
  await saveRole(page, "Tenant");
  await expect(region(page, "Permissions")).toContainText(`Only in ${namespace}`);

  const { page: tenant } = await accept(browser, await invite(page, "tenant@example.com", "Tenant"));
  await visit(tenant, `/applications/mine.${namespace}/history`);
  await expect(header(tenant).getByRole("button", { name: /sync/i })).toHaveAccessibleDescription(/denies/);
  expect((await tenant.request.get(`/applications/theirs.${other}`)).status()).toBe(404);
  await visit(tenant, "/applications");
  await apply(deployment(other, "their-second"), deployment(namespace, "my-second"));
  await expect(tenant.getByRole("link", { name: "my-second" })).toBeVisible();
  expect(await tenant.content()).not.toContain(other);

  await openUser(page, "tenant@example.com");
  await page.getByRole("link", { name: "What they may do" }).click();
  await expect(page.getByRole("row", { name: /^Roll back roll-back/ })).toContainText(
    `Tenant allows it in ${namespace}`,
  );
  await expect(page.getByRole("row", { name: /^Force a sync/ })).toContainText("Tenant denies it");
  const why = page.url();

  await visit(page, "/access/roles/tenant/edit");
  await page.getByLabel("Until").fill(new Date(Date.now() + 3000).toISOString());
  await saveRole(page, "Tenant");
  await expect(tenant.getByText("You do not have access").last()).toBeVisible();
  await tenant.close();
  await page.goto(why);
  await expect(page.getByRole("row", { name: /^Roll back roll-back/ })).toContainText("Expired");
});

test("a service account gets its rights through a group, and a token until it is revoked", async ({
  page,
  request,
}) => {
  await visit(page, "/access/categories");
  await page.getByRole("button", { name: "New category" }).click();
  await page.getByRole("dialog").getByLabel("Name").fill("Delivery");
  await page.getByRole("dialog").getByLabel("Tags").selectOption("groups");
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByRole("link", { name: "0 groups" })).toBeVisible();

  await visit(page, "/access");
  await confirm(page, "New service account", { Name: "pipeline" });
  await expect(page.getByRole("heading", { name: "pipeline" })).toBeVisible();
  await untilLive(page);
  const account = page.url();
  await confirm(region(page, "API tokens"), "New token", { Label: "CI" });
  const headers = { authorization: `Bearer ${await revealed(page)}` };
  const status = async () => (await request.get("/api/v1/plans", { headers })).status();
  expect(await status()).toBe(403);

  await visit(page, "/access/groups/new");
  await page.getByLabel("Name", { exact: true }).fill("Robots");
  await page.getByLabel("Category").selectOption("Delivery");
  await page.getByRole("checkbox", { name: "ReadOnly" }).check();
  await page.getByRole("checkbox", { name: "pipeline" }).check();
  await page.getByRole("button", { name: "Save group" }).click();
  await expect(page.getByRole("row", { name: /Robots/ })).toContainText("Delivery");
  expect(await status()).toBe(200);

  await visit(page, account);
  await confirm(region(page, "API tokens"), "Revoke");
  await expect(page.getByText("No API tokens.")).toBeVisible();
  expect(await status()).toBe(401);

  const roles = ["/access/roles", "/access/roles/owner", "/access/roles/new?copy=owner"];
  const others = ["/access/groups/robots", "/access/categories", "/audit", "/profile", "/settings/sign-in"];
  for (const address of ["/access", account, `${account}/why`, ...roles, ...others]) await examine(page, address);
});
