import { runShim } from "../../common/probes/shim.ts";
import { bunTest } from "./bun-test.ts";

runShim("bun", bunTest);
