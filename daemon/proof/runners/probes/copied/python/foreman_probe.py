"""Foreman's pytest plugin.

pytest finds it through the entry point beside it. Naming it in PYTEST_PLUGINS instead would break every
command that replaces PYTHONPATH. The code is run under a name that is no file, because coverage.py would
otherwise count it towards the project's threshold.
"""

with open(__file__.replace("foreman_probe.py", "foreman_recorder.py"), "rb") as source:  # pragma: no cover
    exec(compile(source.read(), "<foreman>", "exec"))
