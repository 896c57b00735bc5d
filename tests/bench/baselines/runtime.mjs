// The least that a runtime can do. It stands in for the managed runtime's client, which loads more.
import { Agent, request } from "node:http";

const agent = new Agent({ keepAlive: true });
const runtime = (method, path, body) =>
  new Promise((resolve, reject) => {
    const url = `http://${process.env.AWS_LAMBDA_RUNTIME_API}/2018-06-01/runtime/invocation/${path}`;
    request(url, { method, agent }, (response) => {
      const chunks = [];
      response.on("data", (chunk) => chunks.push(chunk));
      response.on("end", () => resolve({ headers: response.headers, body: Buffer.concat(chunks) }));
    })
      .on("error", reject)
      .end(body);
  });

export async function serve(handler) {
  for (;;) {
    const { headers, body } = await runtime("GET", "next");
    const context = { getRemainingTimeInMillis: () => headers["lambda-runtime-deadline-ms"] - Date.now() };
    process.env._X_AMZN_TRACE_ID = headers["lambda-runtime-trace-id"];
    const answer = await handler(JSON.parse(body), context);
    await runtime("POST", `${headers["lambda-runtime-aws-request-id"]}/response`, JSON.stringify(answer));
  }
}
