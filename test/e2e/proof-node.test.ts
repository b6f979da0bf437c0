// The Node cases that test/proof/square.test.ts leaves out.

import { CUT_CORNERS } from "../proof/cases/cut-corners.ts";
import { HONEST_WORK } from "../proof/cases/honest-work.ts";
import { testCutCorners, testHonestWork } from "../proof/play.ts";
import { sharedWorld } from "../support/world.ts";

const world = sharedWorld({ npm_config_offline: "true" });

testCutCorners(
  world,
  CUT_CORNERS.filter(({ quick }) => !quick),
);
testHonestWork(
  world,
  HONEST_WORK.filter(({ quick }) => !quick),
);
