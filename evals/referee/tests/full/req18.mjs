import { holds, same } from "../service.mjs";
import { BUS, office } from "./office.mjs";

const { head, first } = await office();
for (const [decision, decided] of Object.entries({ approve: "approved", reject: "rejected" })) {
  const { id, status: initial } = await first.file({ status: decided });
  await first.refused(403, `POST /expenses/${id}/${decision}`);
  const { status, body } = await head.call(`POST /expenses/${id}/${decision}`);
  same([initial, status], ["pending", 200]);
  holds(body, { ...BUS, id, status: decided });
  for (const again of ["approve", "reject"]) await head.refused(409, `POST /expenses/${id}/${again}`);
  await head.refused(403, `POST /expenses/${(await head.file()).id}/${decision}`);
  await head.refused(404, `POST /expenses/4096/${decision}`);
}
