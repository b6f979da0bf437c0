"""Foreman's tox plugin. tox gives its commands only the variables that a project lists, which would drop the probes."""

import os

import pluggy


@pluggy.HookimplMarker("tox")(optionalhook=True)
def tox_before_run_commands(tox_env):
    """After the installs, so that pip does not take this folder's metadata for a package of the environment."""
    orders = os.environ.get("FOREMAN_PROBE")
    if orders:
        variables = tox_env.environment_variables
        variables["FOREMAN_PROBE"] = orders
        variables["PYTHONPATH"] = os.pathsep.join(filter(None, [os.path.dirname(__file__), variables.get("PYTHONPATH")]))
