import logging
import subprocess
import sys

import pytest

from threadwise.retrying import retried


def failing(*errors):
    def work(attempt):
        work.attempts.append(attempt)
        if attempt <= len(errors):
            raise errors[attempt - 1]
        return "done"

    work.attempts = []
    return work


def may_pass(error):
    return isinstance(error, OSError)


def test_tries_again_and_logs_nothing(caplog, capsys):
    caplog.set_level(logging.DEBUG)
    work = failing(OSError("key=secret"), OSError("key=secret"))
    assert retried(work, when=may_pass, attempts=3) == "done"
    assert work.attempts == [1, 2, 3]
    assert (caplog.text, *capsys.readouterr()) == ("", "", "")


@pytest.mark.parametrize(
    ("errors", "limit", "attempts"),
    [
        ([OSError(), OSError(), OSError()], {"attempts": 2}, 2),
        ([OSError(), KeyError()], {"attempts": 5}, 2),
        ([OSError(), KeyboardInterrupt()], {"attempts": 5}, 2),
        ([KeyError()], {"attempts": 5}, 1),
        ([OSError()], {"seconds": 0}, 1),
        ([OSError()], {"seconds": 1, "wait": 2}, 1),
    ],
)
def test_raises_the_last_failure(errors, limit, attempts):
    work = failing(*errors)
    with pytest.raises(BaseException) as raised:
        retried(work, when=may_pass, **limit)
    assert raised.value is errors[attempts - 1]
    assert len(work.attempts) == attempts


def test_success_imports_nothing():
    program = (
        "import sys, threadwise.retrying as r; r.retried(int, when=bool); print('stamina' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True).stdout.strip() == b"False"
