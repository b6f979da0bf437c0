"""What the recorders for pytest and unittest share. It runs before either, in the same scope."""

import json
import os
import time

WEIGHT = {"skipped": 0, "passed": 1, "failed": 2}


def take_orders():
    """The twin of takeOrders in orders.ts. Nested runs and xdist's workers find no orders, and record nothing."""
    text = os.environ.pop("FOREMAN_PROBE", None)
    if not text:
        return None
    orders = json.loads(text)
    for added in orders["added"]:
        variable, separator = added["variable"], added["separator"]
        padded = separator + os.environ.pop(variable, "") + separator
        rest = padded.replace(separator + added["text"] + separator, separator, 1)[1:-1]
        if rest:
            os.environ[variable] = rest
    return orders


class Records:
    def __init__(self, folder, runner):
        file = os.path.join(folder, "{}-{}.jsonl".format(os.getpid(), time.monotonic_ns()))
        # A bare descriptor has no buffer to lose, and gives no warning if it is never closed.
        self.output = os.open(file, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o644)
        self.write(runner=runner, cwd=os.getcwd())

    def write(self, _write=os.write, _dumps=json.dumps, **record):
        """The functions are taken now, before a test can mock them."""
        _write(self.output, (_dumps(record) + "\n").encode())
