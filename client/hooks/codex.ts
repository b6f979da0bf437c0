import { runHook } from "./stop.ts";

void runHook("codex");
