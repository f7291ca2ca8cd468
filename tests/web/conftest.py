import shutil
import threading
from contextlib import ExitStack

import httpx2
import pytest
import uvicorn

from threadwise.community import Community
from threadwise.web.app import create_app
from threadwise.web.server import listen


@pytest.fixture
def sample(sample_folder, tmp_path):
    """A copy of the fitted sample for this test alone."""
    return Community(shutil.copytree(sample_folder, tmp_path / "sample"))


@pytest.fixture
def serve():
    """Serve a community from a real uvicorn on loopback, with the arguments of `create_app`.

    Gives a client, whose `base_url` is the server's. Like a browser on our pages, it sends their Origin.
    """
    with ExitStack() as stack:

        def start(community, **options):
            listener = stack.enter_context(listen("127.0.0.1", 0))
            server = uvicorn.Server(uvicorn.Config(create_app(community, **options), log_config=None))
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            client = httpx2.Client(base_url=url, headers={"Origin": url}, timeout=60, trust_env=False)
            return stack.enter_context(client)

        yield start


@pytest.fixture
def client(serve, sample):
    return serve(sample)
