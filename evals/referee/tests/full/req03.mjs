import { holds, same, send } from "../service.mjs";

const accounts = [];
for (const [name, role] of Object.entries({ head: "manager", first: "employee", second: "employee" })) {
  const { status, body } = await send("POST /accounts", { name, role: "manager" });
  holds({ ...body, status }, { status: 201, name, role });
  same([Number.isInteger(body.id), body.id > (accounts.at(-1)?.id ?? -1), typeof body.token], [true, true, "string"]);
  accounts.push(body);
}
same(new Set(accounts.map(({ token }) => token)).size, 3);
