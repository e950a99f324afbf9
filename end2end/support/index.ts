import { test as base, expect } from "@playwright/test";
import { Holdfast } from "./holdfast.ts";

export { addAuthenticator } from "./authenticator.ts";
export { kubectl } from "./sandbox.ts";
export { expect, type Holdfast };

interface TestFixtures {
  /** Fails the test on any console error or warning that it has not declared. */
  browserConsole: { allow: (pattern: RegExp) => void };
  attachLogOnFailure: void;
}

export const test = base.extend<TestFixtures, { holdfast: Holdfast }>({
  holdfast: [
    async ({}, use) => {
      const holdfast = await Holdfast.start();
      await use(holdfast);
      await holdfast.stop();
    },
    { scope: "worker", timeout: 90_000 },
  ],

  baseURL: ({ holdfast }, use) => use(holdfast.url),

  browserConsole: [
    async ({ context }, use) => {
      const complaints: string[] = [];
      const allowed: RegExp[] = [];
      context.on("weberror", (failure) => complaints.push(`uncaught: ${failure.error().message}`));
      context.on("console", (message) => {
        if (["error", "warning"].includes(message.type())) {
          complaints.push(`${message.type()}: ${message.text()} (${message.location().url})`);
        }
      });
      await use({ allow: (pattern) => allowed.push(pattern) });
      const unexpected = complaints.filter((complaint) => !allowed.some((pattern) => pattern.test(complaint)));
      expect(unexpected, "the browser's console").toEqual([]);
    },
    { auto: true },
  ],

  attachLogOnFailure: [
    async ({ holdfast }, use, testInfo) => {
      const before = holdfast.log.length;
      await use();
      if (testInfo.status !== testInfo.expectedStatus) {
        await testInfo.attach("holdfast.log", { body: holdfast.log.slice(before) });
      }
    },
    { auto: true },
  ],
});
