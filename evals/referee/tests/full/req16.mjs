import { same } from "../service.mjs";
import { fileAll, office, stranger } from "./office.mjs";

const { first, second } = await office();
const written = { Bus: "Bus", "Tea, hot": '"Tea, hot"', 'A 5" nail': '"A 5"" nail"', "Two\nlines": '"Two\nlines"' };
const lines = [];
for (const [index, [description, field]] of Object.entries(written).entries()) {
  const { id, date } = await first.file({ description, date: `2024-06-1${index}` });
  lines.unshift(`${id},${date},travel,${field},310,pending\r\n`);
}
await first.file({ category: "meals" });
await fileAll(second, Array(21).fill({}));
const { status, type, raw } = await first.call("GET /expenses.csv?category=travel");
same(
  [status, type.split(";")[0], raw],
  [200, "text/csv", `id,date,category,description,amount,status\r\n${lines.join("")}`],
);
same((await second.call("GET /expenses.csv")).raw.match(/\r\n/g).length, 22);
await stranger.refused(401, "GET /expenses.csv");
