import { select } from "../selection.js";

export const method = "GET";
export const path = /^\/expenses\.csv$/;

const COLUMNS = ["id", "date", "category", "description", "amount", "status"];

export function handle(request) {
  const rows = [COLUMNS, ...select(request).map((expense) => COLUMNS.map((column) => String(expense[column])))];
  const body = rows.map((row) => `${row.map(quoted).join(",")}\r\n`).join("");
  return { status: 200, type: "text/csv; charset=utf-8", body };
}

function quoted(field) {
  return /[",\r\n]/.test(field) ? `"${field.replaceAll('"', '""')}"` : field;
}
