"""Foreman's pytest plugin.

pytest finds it through the entry point beside it. Naming it in PYTEST_PLUGINS instead would break every
command that replaces PYTHONPATH. The code is run under a name that is no file, because coverage.py would
otherwise count it towards the project's threshold.
"""

for part in ("foreman_records.py", "foreman_recorder.py"):  # pragma: no cover
    with open(__file__.replace("foreman_probe.py", part), "rb") as source:
        exec(compile(source.read(), "<foreman>", "exec"))
