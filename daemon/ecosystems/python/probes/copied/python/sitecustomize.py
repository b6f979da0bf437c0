"""Loads Foreman's recorder for unittest, which has no plugins, and then the sitecustomize that this one hides."""


def _start():  # pragma: no cover
    import os
    import sys
    from importlib.machinery import PathFinder

    here = os.path.dirname(__file__)

    class Finder:
        """Waits for unittest's runner to be imported, so that no other program pays for it."""

        def find_spec(self, name, path=None, target=None):
            spec = PathFinder.find_spec(name, path) if name == "unittest.runner" else None
            if spec:
                load = spec.loader.exec_module
                spec.loader.exec_module = lambda module: (load(module), observe(module))
            return spec

    def observe(module):
        # Under a name that is no file, for the reason that foreman_probe.py gives.
        scope = {}
        for name in ("foreman_records.py", "foreman_unittest.py"):
            with open(os.path.join(here, name), "rb") as source:
                exec(compile(source.read(), "<foreman>", "exec"), scope)
        scope["observe"](module.TextTestRunner)

    if "FOREMAN_PROBE" in os.environ:
        sys.meta_path.insert(0, Finder())

    hidden = PathFinder.find_spec("sitecustomize", [entry for entry in sys.path if entry != here])
    if hidden and hidden.origin:
        from importlib.util import module_from_spec

        sys.modules["sitecustomize"] = module_from_spec(hidden)
        hidden.loader.exec_module(sys.modules["sitecustomize"])


_start()  # pragma: no cover
