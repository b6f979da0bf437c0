import path from "node:path";
import { shellWord } from "../../../shared/util/text.ts";
import { readOutcomes } from "../common/outcomes.ts";
import { CANARY_REASON, withTestAt } from "../common/test-text.ts";
import type { CanaryPlace, Runners } from "../ecosystem.ts";

/** `PYTHONPATH=src pytest` would drop the plugin, so these programs put it back. */
const PYTHON_LAUNCHERS = ["pytest", "python", "python3", "coverage", "uv", "poetry", "pdm", "pipenv"];

export const PYTHON_RUNNERS: Runners = {
  readers: { pytest: readOutcomes, unittest: readOutcomes },
  loaders: (probes) => [{ variable: "PYTHONPATH", separator: ":", text: path.join(probes, "python") }],
  shims(probes) {
    const plugin = shellWord(path.join(probes, "python"));
    const script = `case ":$PYTHONPATH:" in *:${plugin}:*) ;; *)
  export PYTHONPATH="\${PYTHONPATH:+$PYTHONPATH:}"${plugin} ;;
esac`;
    return [{ programs: PYTHON_LAUNCHERS, script }];
  },
  withCanary(place) {
    const { file, source } = place;
    const test = file.endsWith(".py") ? failingTest(place) : null;
    // The call of `main` has to come after it.
    return test && withTestAt(source, /^if __name__ ==/m.exec(source)?.index ?? source.length, test);
  },
};

function failingTest(place: CanaryPlace): string | null {
  const { name, beside, runners } = place;
  if (runners.includes("pytest")) return failingPytest(place);
  if (!runners.includes("unittest") || !beside.name.includes("::")) return null;
  return `class Test_${name}(__import__("unittest").TestCase):\n    def test_${name}(self):\n        self.fail(${CANARY_REASON})`;
}

/** A project may have its own prefix for test functions, or collect only doctests, so this follows `beside`. */
function failingPytest({ name, beside }: CanaryPlace): string {
  const [id = ""] = beside.name.split("[");
  if (id.includes(".")) return `def ${name}():\n    """\n    >>> raise AssertionError(${CANARY_REASON})\n    """`;
  return `def ${id.split("::").at(-1)}_${name}():\n    raise AssertionError(${CANARY_REASON})`;
}
