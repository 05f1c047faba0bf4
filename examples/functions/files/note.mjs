export default async function note(request) {
  console.log(JSON.stringify(await request.json()));
  return new Response(null, { status: 204 });
}
