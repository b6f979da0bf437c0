"""Records unittest's results for Foreman. Loaded by sitecustomize.py, after foreman_records.py."""

import os
import re
import sys
import traceback

STATUSES = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addUnexpectedSuccess": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
    "addSubTest": "failed",
}


def observe(runner_class):
    """Django's runner, and most others that build on unittest, come through here too."""
    make_result = runner_class._makeResult

    def make_observed_result(runner):
        result = make_result(runner)
        orders = take_orders()
        if orders:
            Recorder(orders["records"]).follow(result)
        return result

    runner_class._makeResult = make_observed_result


def file_of(module):
    file = getattr(sys.modules.get(module), "__file__", None)
    return file and os.path.abspath(file)


def place_of(test):
    """A test's file, and its name as pytest gives it."""
    module, kind = type(test).__module__, type(test).__name__
    if kind == "_ErrorHolder":
        fixture, _, owner = test.id().rstrip(")").partition(" (")
        module, _, name = (owner, "", "") if owner in sys.modules else owner.rpartition(".")
        return file_of(module), "::".join(filter(None, [name, fixture]))
    if module == "doctest":
        return test._dt_test.filename, test.id()
    return file_of(module), "{}::{}".format(kind, getattr(test, "_testMethodName", test))


def unloadable_of(test, error):
    """The loader stands a test in for each module that it cannot import. Its error holds the first one's traceback."""
    text = str(error)
    tail = os.sep + test._testMethodName.replace(".", os.sep) + ".py"
    files = [file for file in re.findall(r'File "(.+?)"', text) if file.endswith(tail)]
    return {"file": files[0] if files else os.getcwd() + tail, "message": text.strip().splitlines()[-1]}


class Recorder(Records):
    def __init__(self, folder):
        super().__init__(folder, "unittest")
        self.running = None

    def follow(self, result):
        for event in ("startTest", "stopTest", *STATUSES):
            setattr(result, event, self.listening(event, getattr(result, event)))

    def listening(self, event, method):
        def listener(test, *args):
            self.hear(event, test, args[-1] if args else None)
            return method(test, *args)

        return listener

    def hear(self, event, test, detail):
        error = detail[1] if isinstance(detail, tuple) else None
        if type(test).__module__ == "unittest.loader":
            if error:
                self.write(kind="unloadable", **unloadable_of(test, error))
        elif event == "startTest":
            file, name = place_of(test)
            self.write(kind="started", file=file, name=name)
            self.running = {"file": file, "name": name, "status": "skipped", "message": None}
        elif event == "stopTest":
            if self.running:
                self.write(kind="test", **self.running)
            self.running = None
        else:
            status = "passed" if event == "addSubTest" and not error else STATUSES[event]
            message = error and "".join(traceback.format_exception_only(type(error), error))
            if not self.running:
                file, name = place_of(test)
                self.write(kind="test", file=file, name=name, status=status, message=message)
            elif WEIGHT[status] > WEIGHT[self.running["status"]]:
                self.running.update(status=status, message=message)
