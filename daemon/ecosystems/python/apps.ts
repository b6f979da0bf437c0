// Django, Flask and FastAPI, each on its own development server.

import { shellWord } from "../../../shared/util/text.ts";
import type { ProjectFiles } from "../common/files.ts";
import { foldersWith, isBesideProduct, isInTestFolder, outermost, textIn, within } from "../common/files.ts";
import { resolvedIn } from "../common/folders.ts";
import type { AppFinder, Server } from "../ecosystem.ts";

const MANIFEST = /^(pyproject\.toml|setup\.py|Pipfile|requirements.*\.txt)$/;
const ENTRY = /^(src\/)?(\w+\/)?(main|app|api|server|run|[aw]sgi|application|__init__)\.py$/;

export const PYTHON_APPS: AppFinder = { found: pythonServers };

async function pythonServers(files: ProjectFiles): Promise<Server[]> {
  const django = foldersWith(files.paths, /^manage\.py$/).filter((folder) => !isBesideProduct(`${folder}/`));
  for (const folder of django) {
    const from = resolvedIn(folder, "manage.py");
    const start = `python3 manage.py runserver --noreload ${portOr(8000)}`;
    // A library has one too, for the project in its tests.
    if (/DJANGO_SETTINGS_MODULE["'], *["'](?!\w*(test|example|demo))/.test(await files.read(from)))
      return [{ folder, start, from }];
  }
  const folders = outermost(foldersWith(files.paths, MANIFEST)).filter((folder) => !isBesideProduct(`${folder}/`));
  const servers = await Promise.all(folders.map((folder) => serverIn(folder, within(files, folder))));
  return servers.filter((server) => server !== null);
}

async function serverIn(folder: string, files: ProjectFiles): Promise<Server | null> {
  const flask = (options: string): string => `python3 -m flask ${options}run --no-reload --port ${portOr(5000)}`;
  const server = (start: string, file: string): Server => ({ folder, start, from: resolvedIn(folder, file) });
  const named = /^FLASK_APP=["']?([^\s"']+)/m.exec(await textIn(files, ".flaskenv"))?.[1];
  if (named) return server(flask(`--app ${shellWord(named)} `), ".flaskenv");

  const entries = files.paths.filter((file) => ENTRY.test(file) && !isInTestFolder(file) && !isBesideProduct(file));
  for (const file of entries.toSorted((a, b) => a.split("/").length - b.split("/").length)) {
    const text = await files.read(file);
    const module = file.replace(/^src\/|(\/__init__)?\.py$/g, "").replaceAll("/", ".");
    const [, name, framework] = /^(\w+)(?:: *\w+)? *= *(FastAPI|Flask)\(/m.exec(text) ?? [];
    if (framework === "FastAPI") return server(`python3 -m uvicorn ${module}:${name} --port ${portOr(8000)}`, file);
    if (framework) return server(flask(`--app ${module}:${name} `), file);
    if (/^def create_app\(/m.test(text) && /= *Flask\(/.test(text)) return server(flask(`--app ${module} `), file);
  }
  return null;
}

function portOr(usual: number): string {
  return `\${PORT:-${usual}}`;
}
