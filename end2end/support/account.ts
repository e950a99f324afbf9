import { execFile } from "node:child_process";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { environment, kubectl, requiredVariable } from "./sandbox.ts";

const CHART = fileURLToPath(new URL("../../chart", import.meta.url));
const NAMESPACE = "holdfast";

let account: Promise<NodeJS.ProcessEnv> | undefined;

/** The environment of a program that runs as the chart's service account, so that the tests also test its rights. */
export function asChartAccount(): Promise<NodeJS.ProcessEnv> {
  return (account ??= createAccount());
}

/** Grants or takes back the chart's `rbac.trilio`. */
export async function setTrilioRights(granted: boolean): Promise<void> {
  await administer([granted ? "apply" : "delete", "--filename=-"], await render("rbac-trilio.yaml"));
}

async function createAccount(): Promise<NodeJS.ProcessEnv> {
  const namespace = JSON.stringify({ apiVersion: "v1", kind: "Namespace", metadata: { name: NAMESPACE } });
  await administer(["apply", "--filename=-"], `---\n${namespace}\n${await render("rbac.yaml")}`);
  const token = await administer(["create", "token", "holdfast", "--namespace", NAMESPACE, "--duration=24h"]);
  const folder = requiredVariable("HOLDFAST_SANDBOX");
  const admin = JSON.parse(await readFile(join(folder, "admin.kubeconfig"), "utf8")) as object;
  const KUBECONFIG = join(folder, "holdfast.kubeconfig");
  await writeFile(KUBECONFIG, JSON.stringify({ ...admin, users: [{ name: "sandbox", user: { token } }] }));
  return { ...environment("admin"), KUBECONFIG };
}

async function render(template: string): Promise<string> {
  const options = [`--namespace=${NAMESPACE}`, "--set=rbac.trilio=true", `--show-only=templates/${template}`];
  return (await promisify(execFile)("helm", ["template", "holdfast", CHART, ...options])).stdout;
}

async function administer(args: string[], stdin?: string): Promise<string> {
  const { success, stdout, stderr } = await kubectl("admin", args, stdin);
  if (!success) throw new Error(`kubectl ${args.join(" ")} failed: ${stderr}`);
  return stdout.trim();
}
