import path from "node:path";
import { version } from "../package.json";

export const VERSION: string = version;

/** The installed package. This file and the bundles in dist/ are all one folder below it. */
export const PACKAGE_ROOT: string = path.dirname(import.meta.dirname);
