import { runShim } from "../../common/probes/shim.ts";
import { goTest } from "./go-test.ts";

runShim("go", goTest);
