import { same, send } from "../service.mjs";

export const BUS = { description: "Bus", amount: 310, category: "travel", date: "2024-06-12" };

export function holderOf(token) {
  const call = (line, body) => send(line, body, token);
  const file = async (fields) => (await call("POST /expenses", { ...BUS, ...fields })).body;
  /** Every refusal has a message. */
  const refused = async (status, line, body) => {
    const answer = await call(line, body);
    same([line, body, answer.status, typeof answer.body.error], [line, body, status, "string"]);
  };
  const listed = async (query = "") => (await call(`GET /expenses?${query}`)).body.expenses.map(({ id }) => id);
  return { token, call, file, refused, listed };
}

export const stranger = holderOf();

/** A manager and three employees. */
export async function office() {
  const accounts = [];
  for (const name of ["head", "first", "second", "third"]) {
    const { id, token } = (await send("POST /accounts", { name })).body;
    accounts.push({ id, name, ...holderOf(token) });
  }
  const [head, first, second, third] = accounts;
  return { head, first, second, third };
}

/** Files these one after another, and gives their ids. */
export async function fileAll(account, list) {
  const ids = [];
  for (const fields of list) ids.push((await account.file(fields)).id);
  return ids;
}
