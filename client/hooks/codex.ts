import { runHook } from "./stop.ts";

void runHook("codex").finally(() => process.exit(0));
