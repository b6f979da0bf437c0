import { runShim } from "../../common/probes/shim.ts";
import { cargoTest } from "./cargo-test.ts";

runShim("cargo", cargoTest);
