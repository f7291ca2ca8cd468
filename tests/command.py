"""The `threadwise` command, run in this process as it would run in its own, which takes a second to start."""

import gc
import logging
import os
import subprocess
import sys
import warnings
from contextlib import ExitStack, chdir
from contextvars import Context
from io import BytesIO, TextIOWrapper
from pathlib import Path
from unittest.mock import patch

from threadwise.cli.app import main


def run_command(arguments, folder, stdin):
    streams = {
        name: TextIOWrapper(BytesIO(text.encode()), encoding="utf-8", errors="backslashreplace")
        for name, text in {"stdin": stdin, "stdout": "", "stderr": ""}.items()
    }
    code = 0
    with ExitStack() as stack:
        stack.enter_context(chdir(folder))
        stack.enter_context(patch.multiple(sys, argv=["threadwise", *arguments], **streams))
        stack.enter_context(patch.dict(os.environ))
        os.environ.pop("THREADWISE_COMMUNITY", None)
        _show_warnings_and_logs(stack)
        _clean_up_as_an_exit_does(stack)
        try:
            Context().run(main)
        except SystemExit as exit:
            code = exit.code or 0
    for stream in streams.values():
        stream.seek(0)
    return subprocess.CompletedProcess(arguments, code, streams["stdout"].read(), streams["stderr"].read())


def run_installed(arguments, folder, stdin):
    command = [Path(sys.executable).with_name("threadwise"), *arguments]
    environment = {name: value for name, value in os.environ.items() if name != "THREADWISE_COMMUNITY"}
    return subprocess.run(
        command, cwd=folder, env=environment, input=stdin, capture_output=True, encoding="utf-8"
    )


def _show_warnings_and_logs(stack):
    """On stderr, where a user would see them. Pytest would take them for itself."""
    stack.enter_context(patch.object(logging.root, "handlers", []))
    stack.enter_context(warnings.catch_warnings())
    for hidden in (DeprecationWarning, PendingDeprecationWarning, ResourceWarning):
        warnings.simplefilter("ignore", hidden)
    warnings.showwarning = lambda message, *details: print(message, file=sys.stderr)


def _clean_up_as_an_exit_does(stack):
    """Collecting closes the command's files. Freezing spares the collector all that was here before."""
    stack.callback(gc.set_threshold, *gc.get_threshold())
    gc.freeze()
    stack.callback(gc.unfreeze)
    stack.callback(gc.collect)
