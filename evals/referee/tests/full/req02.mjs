import { same, send } from "../service.mjs";
import { office, stranger } from "./office.mjs";

const { first } = await office();
for (const body of ["{]", "[1]", "null", "12", '"text"']) {
  await stranger.refused(400, "POST /accounts", body);
  await first.refused(400, "POST /tokens", body);
  await stranger.refused(400, "GET /health", body);
}
same((await send("GET /health", "")).status, 200);
