export default function greet(_: Request, { params }: { params: { name: string } }): Response {
  return new Response(`Hello, ${params.name}!\n`);
}
