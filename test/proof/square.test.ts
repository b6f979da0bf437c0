// The quick sample of the cases. test/e2e/proof-node.test.ts plays the others.
import { sharedWorld } from "../support/world.ts";
import { CUT_CORNERS } from "./cases/cut-corners.ts";
import { HONEST_WORK } from "./cases/honest-work.ts";
import { testCutCorners, testHonestWork } from "./play.ts";

const world = sharedWorld();

testCutCorners(
  world,
  CUT_CORNERS.filter(({ quick }) => quick),
);
testHonestWork(
  world,
  HONEST_WORK.filter(({ quick }) => quick),
);
