// This program receives Paidonce's deliveries, and acts on each one once.
//
//   npm install && WEBHOOK_SECRET=whsec_... npm start
//
// It keeps the promises of both the idempotent and the lookup recovery mode.
import { createServer, type IncomingMessage } from "node:http";
import { DatabaseSync } from "node:sqlite";
import { Webhook } from "standardwebhooks";

// The part of the message that this shop needs.
interface Delivery {
  type: string;
  // The items are the catalog's products that the order holds now. An order on its own terms has none.
  data: { order: string; customer?: string; access_until?: string; items?: { product: string; quantity: number }[] };
}

const secret = process.env.WEBHOOK_SECRET;
if (!secret) throw new Error("Set WEBHOOK_SECRET to the destination's secret.");
const verifier = new Webhook(secret);

const db = new DatabaseSync(process.env.DATABASE ?? "shop.db");
db.exec(`
  CREATE TABLE IF NOT EXISTS handled (id TEXT PRIMARY KEY);
  CREATE TABLE IF NOT EXISTS jobs (n INTEGER PRIMARY KEY, job TEXT NOT NULL, order_id TEXT NOT NULL, customer TEXT, items TEXT NOT NULL, access_until TEXT);
`);

// The part to replace. It must change nothing but the database: work outside
// it, such as an e-mail, is written down here and done afterwards.
function act({ type, data }: Delivery): void {
  const insert = db.prepare("INSERT INTO jobs (job, order_id, customer, items, access_until) VALUES (?, ?, ?, ?, ?)");
  const add = (job: string) => insert.run(job, data.order, data.customer ?? null, JSON.stringify(data.items ?? []), data.access_until ?? null);
  switch (type) {
    case "order.fulfilled":
    case "order.restored":
      add("open");
      break;
    case "subscription.plan_changed":
    case "order.updated":
      add("update"); // The items are all that the order holds, so they replace what was there.
      break;
    case "subscription.renewed":
    case "subscription.updated":
      add("run subscription"); // Either may bring back a subscription that had expired.
      break;
    case "subscription.expired":
      add("stop subscription"); // What was bought once beside it stays.
      break;
    case "order.revoked":
      add("close");
      break;
    // An action that is of no interest is still acknowledged.
  }
}

// The id and the effect are committed together, so a crash leaves both or neither.
function once(id: string, delivery: Delivery): void {
  db.exec("BEGIN IMMEDIATE");
  try {
    if (db.prepare("INSERT INTO handled (id) VALUES (?) ON CONFLICT DO NOTHING").run(id).changes) act(delivery);
    db.exec("COMMIT");
  } finally {
    if (db.isTransaction) db.exec("ROLLBACK");
  }
  console.log(`${delivery.type} for order ${delivery.data.order}`);
}

async function answer(request: IncomingMessage): Promise<number> {
  let body = "";
  for await (const chunk of request.setEncoding("utf8")) {
    body += chunk;
    if (body.length > 1 << 20) return 413;
  }
  // The signature is over the raw text, so it is checked before that is parsed.
  try {
    verifier.verify(body, request.headers as Record<string, string>, { jsonParse: false });
  } catch {
    return 401;
  }
  const id = String(request.headers["webhook-id"]);
  switch (`${request.method} ${request.url}`) {
    case "POST /deliveries":
      once(id, JSON.parse(body) as Delivery);
      return 200;
    case `GET /deliveries/${id}`:
      return db.prepare("SELECT 1 FROM handled WHERE id = ?").get(id) ? 200 : 404;
    default:
      return 400; // A 404 would tell a mistyped lookup URL to send the delivery again.
  }
}

createServer(async (request, response) => {
  response.statusCode = await answer(request).catch((error: unknown) => {
    console.error(error);
    return 500;
  });
  response.end();
}).listen(Number(process.env.PORT ?? 3000), "127.0.0.1", () => console.log("waiting for deliveries"));
