import { existsSync, readFileSync } from "node:fs";
import type { ConnectionOptions } from "node:tls";
import { Problem, systemCodeOf } from "../../apis/problem.ts";

/** Where the families of Debian, Red Hat, SUSE and Alpine gather the authorities they trust. */
const SYSTEM_BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/ca-bundle.pem",
  "/etc/ssl/cert.pem",
];

/** The files are on the host, in PEM. */
export interface TlsChoices {
  /** Trusted instead of the host's authorities. */
  caFile?: string;
  clientCert?: string;
  /** The default is `clientCert`. */
  clientKey?: string;
  /** The default is true. */
  validateCerts?: boolean;
}

/** Left alone, Node trusts a list of its own, which lacks what operators add to their hosts. */
export function tlsOptions(choices: TlsChoices): ConnectionOptions {
  const { clientCert, clientKey = clientCert, validateCerts = true } = choices;
  const authorities = choices.caFile ?? SYSTEM_BUNDLES.find((path) => existsSync(path));
  return {
    rejectUnauthorized: validateCerts,
    ca: readPem(authorities),
    cert: readPem(clientCert),
    key: readPem(clientKey),
  };
}

function readPem(path: string | undefined): Buffer | undefined {
  try {
    return path === undefined ? undefined : readFileSync(path);
  } catch (error) {
    if (systemCodeOf(error) !== "ENOENT") throw error;
    throw new Problem({
      code: "NotFound",
      message: `there is no file ${path}`,
      remedy: "Put it on the host in an earlier step, or correct the path.",
    });
  }
}
