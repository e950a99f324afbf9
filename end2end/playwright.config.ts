import { defineConfig } from "@playwright/test";
import { findChromium } from "./support/chromium.ts";

export default defineConfig({
  testMatch: process.env.HOLDFAST_BENCH ? "*.bench.ts" : "*.spec.ts",
  outputDir: "test-results",
  // The tests share one cluster and one Holdfast.
  workers: 1,
  forbidOnly: Boolean(process.env.CI),
  reporter: "list",
  timeout: 90_000,
  expect: { timeout: 15_000 },
  use: {
    viewport: { width: 1360, height: 860 },
    screenshot: "only-on-failure",
    trace: "retain-on-failure",
    launchOptions: {
      executablePath: findChromium(),
      args: [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-domain-reliability",
        "--disable-sync",
        "--no-pings",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
      ],
    },
  },
});
