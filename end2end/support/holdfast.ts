import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { asChartAccount } from "./account.ts";
import { requiredVariable } from "./sandbox.ts";

const START_LIMIT_MS = 60_000;

/** A child `holdfast serve` on the sandbox. */
export class Holdfast {
  readonly url: string;
  /** Where it keeps its own resources. */
  readonly namespace = "holdfast";
  /** All that it has printed. */
  log = "";
  readonly #child: ChildProcess;
  readonly #closed: Promise<unknown>;

  static async start(): Promise<Holdfast> {
    // Inside the sandbox's folder, it is removed however the run ends.
    const data = await mkdtemp(join(requiredVariable("HOLDFAST_SANDBOX"), "holdfast-data-"));
    const holdfast = new Holdfast(await freePort(), data, await asChartAccount());
    await holdfast.#untilReady();
    return holdfast;
  }

  private constructor(port: number, data: string, env: NodeJS.ProcessEnv) {
    this.url = `http://localhost:${port}`;
    const args = ["serve", "--listen", `127.0.0.1:${port}`, "--namespace", this.namespace, "--data", data];
    this.#child = spawn(requiredVariable("HOLDFAST_BIN"), args, { env });
    this.#closed = new Promise((resolve) => this.#child.once("close", resolve));
    this.#child.on("error", (error) => (this.log += error.message));
    for (const output of [this.#child.stdout, this.#child.stderr]) {
      output?.setEncoding("utf8").on("data", (text: string) => (this.log += text));
    }
  }

  /** A one-time link that makes `email` an administrator. */
  enroll(email: string): Promise<string> {
    return this.#admin("enroll", email);
  }

  /** An administrator's API token. */
  token(email: string): Promise<string> {
    return this.#admin("token", email);
  }

  async stop(signal: NodeJS.Signals = "SIGTERM"): Promise<void> {
    this.#child.kill(signal);
    await this.#closed;
  }

  async #admin(action: string, email: string): Promise<string> {
    const args = ["admin", action, "--email", email, "--namespace", this.namespace];
    const { stdout } = await promisify(execFile)(requiredVariable("HOLDFAST_BIN"), args, { env: await asChartAccount() });
    return stdout.trim();
  }

  async #untilReady(): Promise<void> {
    const deadline = Date.now() + START_LIMIT_MS;
    while (this.#child.exitCode === null && this.#child.signalCode === null && Date.now() < deadline) {
      const response = await fetch(`${this.url}/readyz`).catch(() => undefined);
      if (response?.ok) return;
      await sleep(50);
    }
    await this.stop("SIGKILL");
    throw new Error(`Holdfast did not become ready:\n${this.log}`);
  }
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}
