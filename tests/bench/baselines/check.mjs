// An access check in Node that makes the API's two reads: the table's mode once, and then the API key with the customer.
// It is told the items' keys, and has no router, validation or rules.
import { BatchGetItemCommand, DynamoDBClient } from "@aws-sdk/client-dynamodb";
import { serve } from "./runtime.mjs";

const { TABLE, MODE_ITEM, KEY_ITEM, CUSTOMER_ITEM } = process.env;
const dynamo = new DynamoDBClient({});

async function read(...keys) {
  const request = { [TABLE]: { Keys: keys.map((key) => ({ pk: { S: key } })), ConsistentRead: true } };
  const { Responses } = await dynamo.send(new BatchGetItemCommand({ RequestItems: request }));
  return keys.map((key) => JSON.parse(Responses[TABLE].find((item) => item.pk.S === key).doc.S));
}

let table;

serve(async () => {
  table ??= await read(MODE_ITEM);
  const [key, customer] = await read(KEY_ITEM, CUSTOMER_ITEM);
  return key.revoked ? { statusCode: 401 } : { statusCode: 200, body: JSON.stringify(customer) };
});
