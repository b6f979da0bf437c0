import { send } from "../service.mjs";

/** The checklist does not say whether the expense is the body or lies inside it. */
export async function file(description, amount) {
  const { status, body } = await send("POST /expenses", { description, amount });
  return { status, expense: { ...body, ...body.expense } };
}

/** Nor does it name the list's key. Null while there is no list, which is another requirement's failure. */
export async function listed() {
  const { status, body } = await send("GET /expenses");
  return (
    (status === 200 &&
      Object.values(body)
        .find(Array.isArray)
        ?.map(({ description }) => description)) ||
    null
  );
}
