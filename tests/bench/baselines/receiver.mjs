// The usual Stripe receiver in Node: a cached secret, an HMAC check, and Powertools idempotency around an SQS send.
import { createHmac, timingSafeEqual } from "node:crypto";
import { IdempotencyConfig, makeIdempotent } from "@aws-lambda-powertools/idempotency";
import { DynamoDBPersistenceLayer } from "@aws-lambda-powertools/idempotency/dynamodb";
import { getSecret } from "@aws-lambda-powertools/parameters/secrets";
import { SendMessageCommand, SQSClient } from "@aws-sdk/client-sqs";
import { serve } from "./runtime.mjs";

const sqs = new SQSClient({ useQueueUrlAsEndpoint: false });
const config = new IdempotencyConfig({ expiresAfterSeconds: 3 * 24 * 3600 });
const enqueue = makeIdempotent(
  async (id, body) => {
    await sqs.send(new SendMessageCommand({ QueueUrl: process.env.QUEUE, MessageBody: body }));
    return id;
  },
  { config, persistenceStore: new DynamoDBPersistenceLayer({ tableName: process.env.TABLE }) },
);

async function handler(event, context) {
  const body = Buffer.from(event.body, event.isBase64Encoded ? "base64" : "utf8");
  const { t, v1 = "" } = Object.fromEntries((event.headers["stripe-signature"] ?? "").split(",").map((part) => part.split("=")));
  const secret = await getSecret(process.env.SECRET, { maxAge: 60 });
  const want = createHmac("sha256", secret).update(`${t}.`).update(body).digest();
  const got = Buffer.from(v1, "hex");
  if (got.length !== want.length || !timingSafeEqual(got, want) || !(Math.abs(Date.now() / 1000 - t) <= 300)) {
    return { statusCode: 401 };
  }
  const text = body.toString();
  config.registerLambdaContext(context);
  const id = await enqueue(JSON.parse(text).id, text);
  console.log(JSON.stringify({ level: "INFO", message: "accepted", event: id }));
  return { statusCode: 200 };
}

serve(handler);
