// People other than the administrator, each in a browser of their own.
import type { Browser, Page } from "@playwright/test";
import { addAuthenticator, expect, untilLive, visit } from "./dashboard.ts";

/** Reads the link or token that an action has shown, and closes its dialog. */
export async function revealed(page: Page): Promise<string> {
  const dialog = page.locator("#reveal");
  await expect(dialog).toBeVisible();
  const secret = await dialog.locator("code").innerText();
  await dialog.getByRole("button", { name: "Done" }).click();
  await expect(page.locator("body")).not.toContainText(secret);
  return secret;
}

/** Returns the link. */
export async function invite(admin: Page, email: string, role: string): Promise<string> {
  await visit(admin, "/access");
  await admin.getByRole("button", { name: "Invite" }).click();
  const dialog = admin.getByRole("dialog", { name: "Invite a person" });
  await dialog.getByLabel("Email").fill(email);
  await dialog.getByRole("checkbox", { name: role }).check();
  await dialog.getByRole("button", { name: "Create link" }).click();
  return revealed(admin);
}

export async function accept(browser: Browser, link: string) {
  const page = await browser.newPage({ baseURL: new URL(link).origin });
  const authenticator = await addAuthenticator(page);
  await page.goto(link);
  await page.getByRole("button", { name: "Create passkey" }).click();
  await expect(page.getByRole("heading", { name: "Overview" })).toBeVisible();
  await untilLive(page);
  return { page, authenticator };
}

export async function signOut(page: Page) {
  await untilLive(page);
  await page.getByRole("button", { name: "Account" }).click();
  await page.getByRole("button", { name: "Sign out" }).click();
  await expect(page).toHaveURL("/login");
}
