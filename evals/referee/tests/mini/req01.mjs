import { holds, same, send } from "../service.mjs";

holds(await send("GET /health"), { status: 200, body: { status: "ok" } });
for (const line of ["GET /absent", "POST /absent/4"]) same((await send(line)).status, 404);
