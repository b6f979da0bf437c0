testRefusals("category", [null, "gifts"]);
testRefusals("date", [null, "2025-02-30", "10 March 2025"]);
