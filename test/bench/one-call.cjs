// The least that a Node program can do to ask a cluster something: it loads grpc-js, makes one call
// by mutual TLS, and decodes nothing.
const { readFileSync } = require("node:fs");
const { Client, credentials } = require("@grpc/grpc-js");

const [endpoint, serverName, method, request, ...pemFiles] = process.argv.slice(2);
const tls = credentials.createSsl(...pemFiles.map((path) => readFileSync(path)));
const client = new Client(endpoint, tls, { "grpc.ssl_target_name_override": serverName });
const asIs = (bytes) => bytes;

client.makeUnaryRequest(method, asIs, asIs, Buffer.from(request, "hex"), (error, response) => {
  if (error) throw error;
  console.log(response.length);
  process.exit();
});
