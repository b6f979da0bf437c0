import { parse as parseToml } from "smol-toml";
import * as z from "zod";
import { type ProjectFiles, readManifest } from "../common/files.ts";

const Names = z.record(z.string(), z.unknown()).default({});

const Poetry = z.object({
  dependencies: Names,
  "dev-dependencies": Names,
  group: Names,
  extras: Names,
});

const Pyproject = z.object({
  "build-system": z.unknown().optional(),
  "dependency-groups": Names,
  project: z
    .object({
      dependencies: z.array(z.string()).default([]),
      "optional-dependencies": z.record(z.string(), z.array(z.string())).default({}),
    })
    .prefault({}),
  tool: z
    .object({
      poetry: Poetry.prefault({}),
      setuptools: z
        .object({ dynamic: z.object({ "optional-dependencies": z.record(z.string(), z.unknown()) }) })
        .optional()
        .catch(undefined),
    })
    .prefault({}),
});
export type Pyproject = z.infer<typeof Pyproject>;

export async function readPyproject(files: ProjectFiles): Promise<Pyproject> {
  return (
    (await readManifest(files, "pyproject.toml", (text) => Pyproject.parse(parseToml(text)))) ?? Pyproject.parse({})
  );
}
