import { same, send } from "../service.mjs";
import { holderOf, stranger } from "./office.mjs";

const { status, body } = await send("GET /health");
same([status, body.status], [200, "ok"]);
await stranger.refused(404, "GET /absent");
await holderOf("unknown").refused(404, "POST /absent/4", {});
