import { runHook } from "./stop.ts";

void runHook("claude-code").finally(() => process.exit());
