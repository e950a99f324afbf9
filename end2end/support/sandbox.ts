import { execFile } from "node:child_process";
import { join } from "node:path";

export type User = "admin" | "alice" | "bob";

/** What a kubectl command said. A refusal is an outcome, not an error. */
export interface Kubectl {
  success: boolean;
  stdout: string;
  stderr: string;
}

export function requiredVariable(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set: run the tests with \`./dev test browser\``);
  return value;
}

/** Points a program at the sandbox, and away from the user's own `~/.kube`. */
export function environment(user: User): NodeJS.ProcessEnv {
  const folder = requiredVariable("HOLDFAST_SANDBOX");
  return {
    ...process.env,
    KUBECONFIG: join(folder, `${user}.kubeconfig`),
    KUBECACHEDIR: join(folder, "kubectl-cache"),
    KUBERC: "off",
  };
}

export function kubectl(user: User, args: string[], stdin?: string): Promise<Kubectl> {
  return new Promise((resolve, reject) => {
    const child = execFile("kubectl", args, { env: environment(user) }, (error, stdout, stderr) => {
      if (error && typeof error.code !== "number") reject(new Error("kubectl did not run", { cause: error }));
      else resolve({ success: !error, stdout, stderr });
    });
    // If kubectl stops reading early, its own output says why.
    child.stdin?.on("error", () => {}).end(stdin);
  });
}
