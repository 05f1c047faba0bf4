import { execFileSync } from "node:child_process";
import { join } from "node:path";

/** Writes a server's key and certificate into a folder, and returns their paths. */
export function selfSigned(folder: string, address: string) {
  const [key, cert] = [join(folder, "tls.key"), join(folder, "tls.crt")];
  const words = `req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:${address}`;
  execFileSync("openssl", [...words.split(" "), "-keyout", key, "-out", cert], { stdio: "pipe" });
  return { key, cert };
}
