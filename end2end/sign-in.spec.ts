import { enroll, untilLive } from "./support/dashboard.ts";
import { expect, test } from "./support/index.ts";

test("a stranger gets nothing", async ({ request, holdfast }) => {
  const plans = ["/plans", "/plans/new", "/plans/calendar", "/plans/a", "/plans/a/edit", "/plans/a/report"];
  for (const path of ["/", "/applications", "/applications/a.b", ...plans, "/violations", "/settings", "/unknown"]) {
    const response = await request.get(path, { maxRedirects: 0 });
    expect(response.headers().location, path).toMatch(/^\/login/);
    expect(await response.text(), path).toBe("");
  }
  expect((await request.get("/live")).status()).toBe(401);
  const action = await request.post("/actions/plans/delete", { form: { id: "a" }, headers: { origin: holdfast.url } });
  expect(action.status()).toBe(401);
});

test("a link works once", async ({ page, holdfast, browserConsole }) => {
  browserConsole.allow(/401.*begin-enrollment/);
  const link = await enroll(page, holdfast, "once@example.com");
  await page.goto(link);
  await page.getByRole("button", { name: "Create passkey" }).click();
  await expect(page.getByRole("alert")).toContainText("used or has expired");
});

test("a sign-in ends in another process than it began in, and works once", async ({ page, holdfast }) => {
  await enroll(page, holdfast, "moves@example.com");
  await page.goto("about:blank");
  await page.context().clearCookies();
  await page.goto("/login");
  const finished = page.waitForResponse("**/finish-sign-in");
  await page.route("**/finish-sign-in", async (route) => {
    await holdfast.changeLeader();
    await route.continue();
  });
  await page.getByRole("button", { name: "Sign in with a passkey" }).click();
  const request = (await finished).request();
  await expect(page.getByRole("heading", { name: "Overview" })).toBeVisible();

  await page.goto("about:blank");
  await holdfast.changeLeader();
  const again = await page.request.fetch(request, { headers: { ...request.headers(), origin: holdfast.url } });
  expect(again.status()).toBe(401);
});

test("signing in leads to no other site", async ({ page, holdfast }) => {
  await enroll(page, holdfast, "stays@example.com");
  for (const next of ["https://example.com", "//example.com", "/\\example.com"]) {
    const response = await page.request.get("/login", { params: { next }, maxRedirects: 0 });
    expect(response.headers().location, next).toBe("/");
  }
});

test("at another origin, the page names both", async ({ page, holdfast }) => {
  const other = holdfast.url.replace("localhost", "127.0.0.1");
  await page.goto(`${other}/login`);
  await expect(page.getByRole("alert")).toContainText(`at ${other}, but passkeys work only at ${holdfast.url}`);
  await expect(page.getByRole("button", { name: "Sign in with a passkey" })).toBeDisabled();
});

test("an open page leaves when its session ends", async ({ page, holdfast, browserConsole }) => {
  browserConsole.allow(/401.*\/live/);
  await enroll(page, holdfast, "leaves@example.com");
  await untilLive(page);
  await page.request.post("/actions/sign-out", { headers: { origin: holdfast.url } });
  await expect(page).toHaveURL("/login");
});
