import { holds, send } from "../service.mjs";
import { stranger } from "./office.mjs";

for (const name of [undefined, "", " \t", 12, ["desk"]]) await stranger.refused(400, "POST /accounts", { name });
holds((await send("POST /accounts", { name: "Desk" })).body, { role: "manager" });
for (const name of ["Desk", "dESK"]) await stranger.refused(409, "POST /accounts", { name });
