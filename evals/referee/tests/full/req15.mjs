import { holds } from "../service.mjs";
import { fileAll, office, stranger } from "./office.mjs";

const { head, first, second } = await office();
await fileAll(first, [...Array(21).fill({ amount: 10 }), { amount: 700, category: "meals", date: "2024-08-12" }]);
await second.file({ amount: 5 });
const summary = async ({ call }, query = "") => (await call(`GET /summary?${query}`)).body;
holds(await summary(first), { count: 22, total: 910, by_category: { travel: 210, meals: 700 } });
holds(await summary(head, "category=travel"), { count: 22, total: 215, by_category: { travel: 215 } });
holds(await summary(first, "from=2024-08-01&to=2024-08-31"), { count: 1, total: 700, by_category: { meals: 700 } });
holds(await summary(second, "to=2020-01-01"), { count: 0, total: 0, by_category: {} });
await stranger.refused(401, "GET /summary");
