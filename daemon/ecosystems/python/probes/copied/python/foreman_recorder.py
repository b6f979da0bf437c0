"""Records pytest's results for Foreman. Loaded by foreman_probe.py, after foreman_records.py."""

import os

import pytest

INTERRUPTED = 2


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config):
    orders = take_orders()
    recorder = orders and Recorder(orders["records"], early_config)
    if recorder:
        early_config.pluginmanager.register(recorder, "foreman-recorder")
    outcome = yield
    error = outcome.excinfo and outcome.excinfo[1]
    if recorder and hasattr(error, "path"):
        recorder.write(kind="unloadable", file=str(error.path), message=str(error))


def assertion_of(report):
    """The lines that pytest marks with E, which leave out the source and the traceback."""
    text = report.longreprtext
    marked = [line[1:].strip() for line in text.splitlines() if line.startswith("E ")]
    return "\n".join(marked) or text


def name_of(nodeid):
    return nodeid.partition("::")[2] or os.path.basename(nodeid)


class Recorder(Records):
    def __init__(self, folder, config):
        super().__init__(folder, "pytest")
        self.config = config
        self.running = {}
        self.would_have_stopped = False

    def file_of(self, nodeid):
        return os.path.join(str(self.config.rootdir), nodeid.partition("::")[0])

    def pytest_sessionstart(self):
        # One file that cannot be imported must not hide the results of the others.
        self.stops_on_errors = not self.config.option.continue_on_collection_errors
        self.config.option.continue_on_collection_errors = True

    def pytest_collectreport(self, report):
        if report.failed:
            self.write(kind="unloadable", file=self.file_of(report.nodeid), message=assertion_of(report))
            self.would_have_stopped = self.stops_on_errors and not self.config.pluginmanager.hasplugin("dsession")

    def pytest_runtest_logstart(self, nodeid):
        self.write(kind="started", file=self.file_of(nodeid), name=name_of(nodeid))

    def pytest_runtest_logreport(self, report):
        # A test has a report for its set-up, its call, each subtest and its teardown.
        status, message = self.running.get(report.nodeid, ("skipped", None))
        counts = report.failed or (report.passed and report.when == "call")
        if counts and WEIGHT[report.outcome] > WEIGHT[status]:
            status, message = report.outcome, assertion_of(report) if report.failed else None
        self.running[report.nodeid] = (status, message)
        if report.when == "teardown":
            self.finish(report.nodeid)

    def finish(self, nodeid):
        status, message = self.running.pop(nodeid)
        self.write(kind="test", file=self.file_of(nodeid), name=name_of(nodeid), status=status, message=message)

    def pytest_sessionfinish(self, session):
        # A test that crashed its xdist worker has no teardown. One that ended the session is left without a result.
        for nodeid, (status, _) in list(self.running.items()):
            if status != "skipped":
                self.finish(nodeid)
        if self.would_have_stopped and session.exitstatus == 1 and not session.shouldfail:
            session.exitstatus = INTERRUPTED

    def pytest_unconfigure(self):
        os.close(self.output)
