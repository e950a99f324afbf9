import { examine } from "./support/accessibility.ts";
import {
  apply,
  confirm,
  deployment,
  expect,
  kubectl,
  plan,
  region,
  test,
  untilLive,
  visit,
  visitOnceKnown,
} from "./support/dashboard.ts";
import { startReceiver } from "./support/receiver.ts";

async function configure(spec: object) {
  const patch = ["patch", "globalconfig", "global-config", "--type=merge", "-p", JSON.stringify({ spec })];
  expect(await kubectl("admin", ["-n", "holdfast", ...patch])).toMatchObject({ success: true });
}

test.afterEach(() => configure({ ai: null, webhooks: null, userSettings: { fetchIntervalSeconds: null } }));

test("a freeze rings the bell and reaches a webhook, also while the stream is down", async ({
  page,
  namespace,
  browserConsole,
}) => {
  test.slow();
  browserConsole.allow(/409|422|ERR_FAILED/);
  const chat = await startReceiver();
  await visit(page, "/settings/notifications");
  await confirm(page, "Add Slack webhook", { Name: "Chat", URL: "hooks.example.com" });
  const dialog = page.getByRole("dialog");
  await expect(dialog).toContainText("starts with https://");
  await dialog.getByLabel("URL").fill(` ${chat.url}/planted `);
  await dialog.getByLabel("Incident").uncheck();
  await dialog.getByRole("button", { name: "Add" }).click();
  const webhook = page.getByRole("listitem").filter({ hasText: "Chat" });
  await expect(webhook).toContainText("Violations, Recovery");
  await webhook.getByRole("button", { name: "Send test" }).click();
  await expect(page.getByText("Test delivered")).toBeVisible();
  chat.reply.status = 404;
  await webhook.getByRole("button", { name: "Send test" }).click();
  await expect(webhook).toContainText("HTTP 404");
  chat.reply.status = 200;
  await confirm(webhook, "Edit", { Name: "Chat room" });
  await expect(webhook).toContainText("Chat room");

  const bell = page.locator("#bell");
  const unread = async () => Number((await bell.getAttribute("aria-label"))?.replace(/\D/g, ""));
  const before = await unread();
  const name = `<i>${namespace}</i>`;
  await apply(plan(namespace, { name }));
  await expect.poll(unread).toBeGreaterThan(before);
  await expect(webhook).toContainText("Delivered");
  await expect.poll(() => chat.received.join()).toContain(`&lt;i&gt;${namespace}&lt;/i&gt;” has started`);
  expect(await page.content()).not.toContain("planted");
  await examine(page, "/settings/notifications");
  await untilLive(page);
  await confirm(webhook, "Remove");
  await expect(page.getByText("No webhooks")).toBeVisible();

  const program = await startReceiver();
  await page.getByRole("button", { name: "Add signed webhook" }).click();
  const key = await dialog.getByLabel("Signing key").inputValue();
  await dialog.getByLabel("Name").fill("Chatbot");
  await dialog.getByLabel("URL").fill(program.url);
  await dialog.getByRole("button", { name: "Add" }).click();
  await expect(webhook).toContainText("Signed · Everything");
  const stored = await kubectl("admin", ["-n", "holdfast", "get", "secrets", "-o", "jsonpath={..signingKey}"]);
  expect(atob(stored.stdout)).toBe(key);
  expect(await page.content()).not.toContain(key);
  await confirm(webhook, "Remove");
  await expect(webhook).toBeHidden();

  await bell.click();
  await untilLive(page);
  const entry = (what: string) => page.getByRole("listitem").filter({ hasText: `“${name}” ${what}` });
  await entry("has started").getByRole("button", { name: "Mark read" }).click();
  await expect(entry("has started").getByRole("button")).toBeHidden();

  await configure({ userSettings: { fetchIntervalSeconds: 1 } });
  await page.route("**/live", (route) => route.abort());
  await expect(async () => {
    await page.reload();
    await expect(page.getByText("Checking every 1 s")).toBeVisible({ timeout: 2000 });
  }).toPass();
  await kubectl("admin", ["-n", "holdfast", "delete", "protectionplan", namespace]);
  await expect(entry("has ended")).toBeVisible();
  await expect(bell).toHaveAccessibleName(/unread/);
  await examine(page, "/notifications");
  await page.getByRole("button", { name: "Mark all read" }).click();
  await expect(entry("has ended").getByRole("button")).toBeHidden();
});

test("settings show what a model is told, and its summaries are labelled text", async ({
  page,
  namespace,
  browserConsole,
}) => {
  test.slow();
  browserConsole.allow(/422/);
  const content = "<img src=x> Serves the shop.\n\nIt has no probes.";
  const provider = await startReceiver({ choices: [{ message: { role: "assistant", content } }] });
  const application = `/applications/web.${namespace}`;
  await apply(deployment(namespace, "web", { tag: "missing" }));
  await visitOnceKnown(page, application);
  await expect(region(page, "AI summary")).toBeHidden();

  await visit(page, `/settings/ai?application=web.${namespace}`);
  const told = await region(page, "What the model is told").locator("pre").allTextContents();
  expect(told[1]).toContain("registry.example.com/web:missing");
  await page.getByLabel("Address").fill(`${provider.url}/v1`);
  await page.getByLabel("OpenAI, or compatible").check();
  await page.getByLabel("Write summaries").check();
  await page.getByRole("button", { name: "Save" }).click();
  await expect(region(page, "Provider")).toContainText("Name the model that this address serves");
  await page.getByLabel("Model", { exact: true }).fill("llama3.2:3b");
  await page.getByLabel("API key").fill("planted-key");
  await page.getByRole("button", { name: "Save" }).click();
  await expect(region(page, "Provider")).toContainText("One is stored");
  expect(await page.content()).not.toContain("planted");
  await examine(page, page.url());
  expect(provider.received).toEqual([]);

  await visit(page, application);
  for (const summary of [region(page, "AI summary"), region(page, "AI summary of the incident")]) {
    await expect(summary).toContainText("<img src=x> Serves the shop.");
    await expect(summary).toContainText("Written by a language model, llama3.2:3b");
  }
  const sent = provider.received.map((body) => JSON.parse(body) as { messages: { content: string }[] });
  expect(sent.map(({ messages }) => messages.map((message) => message.content))).toContainEqual(told.slice(0, 2));
  await examine(page, application);
  for (const generation of [1, 2]) {
    await visit(page, `${application}/changes/${generation}`);
    await expect(region(page, "AI summary")).toContainText("Serves the shop.");
  }

  await visit(page, "/settings/ai");
  await confirm(page, "Remove key");
  await expect(region(page, "Provider")).toContainText("None is stored");
  await kubectl("admin", ["delete", "deployment", "web", "-n", namespace]);
});
