import { createRegistry, toBinary, type DescFile, type MessageInitShape } from "@bufbuild/protobuf";
import { FileDescriptorProtoSchema } from "@bufbuild/protobuf/wkt";
import { status } from "@grpc/grpc-js";
import * as reflection from "../../apis/generated/grpc/reflection/v1/reflection_pb.ts";
import { twoWay, type Route } from "./route.ts";

/** Many tools still ask here. The messages are the same. */
export const OLDER_REFLECTION_PATH =
  "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo";

type Answer = MessageInitShape<typeof reflection.ServerReflectionResponseSchema>["messageResponse"];

/** Describes the routes to tools such as grpcurl. */
export function reflectionRoute(routes: readonly Route[]): Route {
  const services = new Set([
    ...routes.map(({ method }) => method.parent),
    reflection.ServerReflection,
  ]);
  const files = [...new Set([...services].flatMap(({ file }) => withDependencies(file)))];
  const registry = createRegistry(...files);

  function answerTo({ messageRequest: asked }: reflection.ServerReflectionRequest): Answer {
    if (asked.case === "listServices") {
      const service = [...services].map(({ typeName }) => ({ name: typeName }));
      return { case: "listServicesResponse", value: { service } };
    }
    const name = asked.value ?? "";
    // A method or a field is found through what it belongs to.
    const owner = registry.get(name) ?? registry.get(name.replace(/\.[^.]*$/, ""));
    const file =
      asked.case === "fileByFilename"
        ? files.find(({ proto }) => proto.name === name)
        : owner?.file;
    if (!file) {
      const value = { errorCode: status.NOT_FOUND, errorMessage: `"${name}" is not known` };
      return { case: "errorResponse", value };
    }
    const fileDescriptorProto = withDependencies(file).map(({ proto }) =>
      toBinary(FileDescriptorProtoSchema, proto),
    );
    return { case: "fileDescriptorResponse", value: { fileDescriptorProto } };
  }

  const { serverReflectionInfo } = reflection.ServerReflection.method;
  return twoWay(serverReflectionInfo, async function* (requests) {
    for await (const request of requests) {
      yield {
        validHost: request.host,
        originalRequest: request,
        messageResponse: answerTo(request),
      };
    }
  });
}

function withDependencies(file: DescFile): DescFile[] {
  return [file, ...file.dependencies.flatMap(withDependencies)];
}
