import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll } from "vitest";
import { FETCH_TIMEOUT_MS, fromCondaForge } from "../support/conda.ts";

export const PASSWORD = "correct-horse-battery";

/** `second` is made after `first`, by a script that may wait or fail. */
export const CONFIGURATION = `
variable "label" { default = "one" }
variable "script" { default = "true" }
variable "sizes" { default = [] }
variable "password" {
  default   = "${PASSWORD}"
  sensitive = true
}
resource "terraform_data" "first" { input = var.password }
resource "terraform_data" "second" {
  input      = var.label
  depends_on = [terraform_data.first]
  provisioner "local-exec" { command = var.script }
}
output "id" { value = terraform_data.first.id }
output "copied" { value = terraform_data.first.output }
output "label" { value = var.label }
output "sizes" { value = var.sizes }
output "token" {
  value     = "token-\${md5(terraform_data.first.id)}"
  sensitive = true
}
`;

/** The parameters that have a step run the real program. TEND_TOFU names another, such as Terraform. */
export function useTofu() {
  const parameters = { program: "", env: { TF_CLI_CONFIG_FILE: "/dev/null" } };
  beforeAll(async () => {
    parameters.program = process.env["TEND_TOFU"] ?? (await fromCondaForge("tofu", "opentofu"));
  }, FETCH_TIMEOUT_MS);
  return parameters;
}

export function filesIn(folder: string) {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name));
}

export function filesHolding(text: string, folder: string) {
  return filesIn(folder).filter((path) => readFileSync(path).includes(text));
}
