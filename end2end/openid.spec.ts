import { expect, region, test, untilLive, visit } from "./support/dashboard.ts";
import { accept, invite, signOut } from "./support/people.ts";
import { CLIENT, OpenIdProvider, type Person } from "./support/provider.ts";

test("an OpenID provider lets in the invited, the linked and an allowed domain", async ({
  page,
  browser,
  holdfast,
}) => {
  const provider = await OpenIdProvider.start(holdfast.url);
  const visitor = await browser.newPage({ baseURL: holdfast.url });
  const outcome = visitor.getByRole("heading", { name: /Overview|Plans|That did not work/ });
  async function arrive(person: Person, address = "/login") {
    provider.person = person;
    await visitor.context().clearCookies();
    await visitor.goto(address);
    await expect(visitor.locator("#passkey")).toBeEnabled();
    const button = visitor.getByRole("button", { name: "with 127.0.0.1" });
    const [passkey, own] = [await visitor.locator("#passkey").boundingBox(), await button.boundingBox()];
    expect(own?.y, "its button is below the passkey’s").toBeGreaterThan(passkey?.y ?? Infinity);
    await button.click();
    await expect(outcome).toBeVisible();
    return visitor.locator("body");
  }
  async function save() {
    await page.getByRole("button", { name: "Save provider" }).click();
    await expect(page.getByText("Provider saved").first()).toBeVisible();
  }

  try {
    await visit(page, "/settings/sign-in");
    await page.getByLabel("Let people sign in with it").check();
    await page.getByLabel("Issuer").fill(` ${provider.issuer} `);
    await page.getByLabel("Client ID").fill(CLIENT.id);
    await page.getByLabel("Client secret").fill(CLIENT.secret);
    await save();

    const ida = { sub: "1", email: "Ida@example.org" };
    await expect(await arrive(ida)).toContainText("has not been invited");
    const link = await invite(page, "ida@example.org", "ReadOnly");
    await expect(await arrive(ida)).toContainText("use its invitation link");
    await expect(await arrive({ ...ida, email_verified: false }, link)).toContainText("verified email");
    await expect(await arrive(ida, link)).toContainText("Account: ida@example.org");

    provider.rotateKeys({ emailInIdToken: false });
    await expect(await arrive({ ...ida, sub: "impostor" })).toContainText("not linked to this one");
    const callback = visitor.waitForRequest(/login\/callback/);
    await arrive({ ...ida, email: "renamed@example.org" }, "/login?next=/plans");
    await expect(visitor).toHaveURL("/plans");
    const session = (await visitor.context().cookies()).find(({ name }) => name === "holdfast");
    expect(Math.round(((session?.expires ?? 0) - Date.now() / 1000) / 3600), "hours, whatever the token's own").toBe(
      24,
    );
    const replay = await callback;
    const cookie = (await replay.allHeaders()).cookie ?? "";
    expect(cookie).toContain("holdfast_trip");
    for (const headers of [{ cookie }, { cookie: "" }])
      expect((await fetch(replay.url(), { headers })).status).toBe(401);

    const { page: jo } = await accept(browser, await invite(page, "jo@example.org", "ReadOnly"));
    provider.person = { sub: "2", email: "jo@example.org" };
    await visit(jo, "/profile");
    await jo.getByRole("button", { name: "Link", exact: true }).click();
    await expect(region(jo, "Ways to sign in")).toContainText(provider.issuer);
    await signOut(jo);
    await jo.close();
    await expect(await arrive(provider.person)).toContainText("Account: jo@example.org");

    await visit(page, "/settings/sign-in");
    await page.getByLabel("Allowed domains").fill("@Example.net");
    await page.getByLabel("Their role").selectOption("ReadOnly");
    await save();
    await expect(await arrive({ sub: "3", email: "kim@notexample.net" })).toContainText("has not been invited");
    await arrive({ sub: "4", email: "kim@example.net" });
    await untilLive(visitor);
    await visit(page, "/access?q=kim");
    await expect(page.getByRole("row", { name: /kim@example.net/ })).toContainText("ReadOnly");

    await visit(page, "/settings/sign-in");
    await page.getByLabel("Let people sign in with it").uncheck();
    await save();
    await signOut(visitor);
    await expect(visitor.getByRole("button", { name: "with 127.0.0.1" })).toBeHidden();
    const records = [await (await page.request.get("/audit/export")).text(), await page.content(), holdfast.log];
    expect(records.join()).not.toContain(CLIENT.secret);
  } finally {
    await visitor.close();
    await provider.stop();
  }
});
