import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { asChartAccount } from "./account.ts";
import { balance } from "./balancer.ts";
import { requiredVariable } from "./sandbox.ts";

const START_LIMIT_MS = 60_000;

/** A child `holdfast serve` on the sandbox or, where that has a bucket, two replicas behind a round-robin proxy. */
export class Holdfast {
  readonly url: string;
  /** Where it keeps its own resources. */
  readonly namespace = "holdfast";
  /** All that it has printed. */
  log = "";
  readonly #children: { child: ChildProcess; closed: Promise<unknown>; port: number; data: string }[] = [];
  #closeProxy?: () => void;

  static async start(): Promise<Holdfast> {
    const [port, bucket] = [await freePort(), process.env.HOLDFAST_BUCKET];
    const holdfast = new Holdfast(port);
    if (bucket) {
      const data = `${bucket}/${port}`;
      holdfast.#closeProxy = await balance(port, [
        await holdfast.#serve(await freePort(), data),
        await holdfast.#serve(await freePort(), data),
      ]);
    } else {
      // Inside the sandbox's folder, it is removed however the run ends.
      await holdfast.#serve(port, await mkdtemp(join(requiredVariable("HOLDFAST_SANDBOX"), "holdfast-data-")));
    }
    return holdfast;
  }

  private constructor(port: number) {
    this.url = `http://localhost:${port}`;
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
    this.#closeProxy?.();
    for (const { child, closed } of this.#children.toReversed()) {
      child.kill(signal);
      await closed;
    }
  }

  /** Restarts the process that was started first, on the same port and data. Of two replicas, the other then leads. */
  async restart(): Promise<void> {
    const leader = this.#children.shift();
    if (!leader) return;
    leader.child.kill();
    await leader.closed;
    await this.#serve(leader.port, leader.data);
  }

  async #admin(action: string, email: string): Promise<string> {
    const args = ["admin", action, "--email", email, "--namespace", this.namespace];
    const { stdout } = await promisify(execFile)(requiredVariable("HOLDFAST_BIN"), args, { env: await asChartAccount() });
    return stdout.trim();
  }

  /** Returns the port once it is ready. */
  async #serve(port: number, data: string): Promise<number> {
    const address = `127.0.0.1:${port}`;
    const args = ["serve", "--listen", address, "--public-url", this.url, "--namespace", this.namespace, "--data", data];
    const child = spawn(requiredVariable("HOLDFAST_BIN"), args, { env: await asChartAccount() });
    this.#children.push({ child, port, data, closed: new Promise((resolve) => child.once("close", resolve)) });
    child.on("error", (error) => (this.log += error.message));
    for (const output of [child.stdout, child.stderr]) {
      output.setEncoding("utf8").on("data", (text: string) => (this.log += text));
    }
    const deadline = Date.now() + START_LIMIT_MS;
    while (child.exitCode === null && child.signalCode === null && Date.now() < deadline) {
      const response = await fetch(`http://${address}/readyz`).catch(() => undefined);
      if (response?.ok) return port;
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
