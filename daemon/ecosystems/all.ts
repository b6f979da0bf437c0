import { DOTNET } from "./dotnet/index.ts";
import type { Ecosystem } from "./ecosystem.ts";
import { GO } from "./go/index.ts";
import { JVM } from "./jvm/index.ts";
import { MAKE } from "./make/index.ts";
import { NODE } from "./node/index.ts";
import { PHP } from "./php/index.ts";
import { PYTHON } from "./python/index.ts";
import { RUBY } from "./ruby/index.ts";
import { RUST } from "./rust/index.ts";
import { SYSTEM } from "./system/index.ts";

/** Their order is that of a mixed project's set-up and sweep. */
const ECOSYSTEMS: readonly Ecosystem[] = [NODE, PYTHON, GO, RUST, JVM, RUBY, PHP, DOTNET, MAKE, SYSTEM];

/** What each ecosystem gives for `pick`, as one list. */
export function fromAll<Item>(pick: (ecosystem: Ecosystem) => Item | readonly Item[] | null | undefined): Item[] {
  return ECOSYSTEMS.flatMap((ecosystem) => pick(ecosystem) ?? []) as Item[];
}
