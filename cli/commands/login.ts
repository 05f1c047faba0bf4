import type { Command } from "commander";
import { writePrivateFile } from "../../apis/private-file.ts";
import { Problem } from "../../apis/problem.ts";
import { loginPathOf } from "../../client/config.ts";
import { withClient } from "../connect.ts";
import { currentConfig, forgetConfig } from "../current-config.ts";
import { logInOnDevice } from "../device-login.ts";
import { addCommand, endpointOption, type ClusterOptions } from "../options.ts";
import { print } from "../output/data.ts";
import { formatIdentity } from "../output/identity.ts";

export function register(program: Command): void {
  const description = "Log in at the cluster's OpenID provider, with a browser on any device";
  addCommand(program, "login", description, ["tend login", "tend login --context prod"])
    .addOption(endpointOption())
    .action(login);
}

async function login(options: ClusterOptions): Promise<void> {
  const { path, credentials } = currentConfig();
  if (credentials.cert !== undefined || credentials.token?.startsWith("tend_")) {
    const message = `${path} has credentials of its own, which a login would not replace`;
    const remedy = 'Make a context without any: "tend context add NAME --endpoints ... --ca FILE".';
    throw new Problem({ code: "Refused", message, remedy });
  }
  const provider = await withClient(options, (client) => client.users.describeLogin());
  if (provider.issuer === "") {
    const remedy = 'An administrator can set "oidc" in the Config, or give you a token.';
    throw new Problem({ code: "Refused", message: "this cluster has no OpenID provider", remedy });
  }
  writePrivateFile(loginPathOf(path), await logInOnDevice(provider));
  forgetConfig();
  const identity = await withClient(options, (client) => client.users.whoAmI());
  await print(options.output, identity, () => formatIdentity(identity));
}
