import { createServer } from "node:http";

const { GREETING, HOST, PORT, TEND_INSTANCE } = process.env;

const server = createServer((request, response) => {
  const version = request.headers["tend-version"];
  response.end(`${GREETING} from instance ${TEND_INSTANCE} of version ${version}\n`);
});

server.listen(Number(PORT), HOST, () => console.log(`listening on ${HOST}:${PORT}`));
