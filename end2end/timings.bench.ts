// What only a real browser can time. `./dev bench browser` runs it; it prints figures and holds no target.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { apply, deployment, enroll, expect, kubectl, test, untilLive, visit } from "./support/dashboard.ts";
import { environment } from "./support/sandbox.ts";

const SAMPLES = 20;
/** Under a faster stream of changes, a page paces its refreshes. */
const BETWEEN_CHANGES_MS = 1000;

function report(what: string, samples: number[]) {
  const sorted = samples.toSorted((one, other) => one - other);
  const at = (share: number) => sorted[Math.ceil(sorted.length * share) - 1]?.toFixed(0);
  console.log(`  ${what.padEnd(48)} median ${at(0.5)} ms, p95 ${at(0.95)} ms`);
}

test("a change, from a raw watch to the open page", async ({ page, namespace }) => {
  const names = Array.from({ length: 50 }, (_, index) => `service-${index}`);
  await apply(...names.map((name) => deployment(namespace, name, { replicas: 0 })));
  await visit(page, `/changes?namespace=${namespace}`);
  await expect(page.getByText("service-49").first()).toBeVisible();
  await expect(page.getByText("In progress")).toHaveCount(0);
  const path = `/apis/apps/v1/namespaces/${namespace}/deployments?watch=true`;
  const watch = spawn("kubectl", ["get", "--raw", path], { env: environment("admin") });
  watch.stdout.resume();
  const delays = [];
  for (const [index, name] of names.slice(0, 2 * SAMPLES).entries()) {
    await sleep(BETWEEN_CHANGES_MS);
    const tag = `release-${index}-x`;
    const shown = page.evaluate(
      (text) =>
        new Promise<number>((resolve) => {
          const observer = new MutationObserver(() => {
            if (!document.body.textContent.includes(text)) return;
            observer.disconnect();
            resolve(Date.now());
          });
          observer.observe(document.body, { subtree: true, childList: true, characterData: true });
        }),
      tag,
    );
    const watched = once(watch.stdout, "data").then(() => Date.now());
    await kubectl("alice", ["-n", namespace, "set", "image", `deployment/${name}`, `main=registry.example.com/web:${tag}`]);
    delays.push((await shown) - (await watched));
  }
  watch.kill();
  report("raw watch to the change in the DOM", delays);
});

test("loading pages", async ({ page, browserConsole }) => {
  // The baseline names no icon.
  browserConsole.allow(/favicon\.ico/);
  for (const address of ["/healthz", "/", "/applications", "/changes", "/plans/new"]) {
    const loads = [];
    for (let sample = 0; sample < SAMPLES; sample++) {
      await page.goto(address);
      if (address !== "/healthz") await untilLive(page);
      loads.push(await page.evaluate(() => performance.getEntriesByType("navigation")[0]?.duration ?? NaN));
    }
    report(address === "/healthz" ? "a page of plain text, the baseline" : `loading ${address}`, loads);
  }
});

test("signing in with a passkey", async ({ browser, holdfast }) => {
  const page = await browser.newPage();
  await enroll(page, holdfast, "timed@example.com");
  const samples = [];
  for (let sample = 0; sample < SAMPLES / 4; sample++) {
    await page.goto("about:blank");
    await page.context().clearCookies();
    await page.goto(`${holdfast.url}/login`);
    const begun = page.waitForRequest("**/begin-sign-in").then(() => Date.now());
    await page.getByRole("button", { name: "Sign in with a passkey" }).click();
    await page.waitForURL(`${holdfast.url}/`);
    samples.push(Date.now() - (await begun));
  }
  report("from the click to the overview", samples);
});
