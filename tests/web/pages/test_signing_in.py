"""Signing in and out in a browser, directly and through nginx with TLS."""

import shutil
import socket
import ssl
import subprocess
import time
from contextlib import ExitStack

import httpx2
import pytest
from playwright.sync_api import expect

from threadwise.community import Community
from threadwise.web.access import Secrets

TOKEN = "a-synthetic-token-for-tests"
_NGINX = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server {{
        listen 127.0.0.1:{port} ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem;
        location / {{ proxy_pass {upstream}; {settings} }}
    }}
}}
"""
_AS_DOCUMENTED = "proxy_set_header Host $http_host; client_max_body_size 5m;"
_CERTIFY = (
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key.pem -out cert.pem "
    "-subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1"
)


@pytest.fixture
def behind_nginx(tmp_path):
    """Put nginx in front of a served client. Gives a client of the proxy, which checks its certificate."""
    if (nginx := shutil.which("nginx")) is None:
        pytest.skip("no nginx on PATH: install your system's `nginx` package")
    with ExitStack() as stack:

        def start(served, settings):
            with socket.create_server(("127.0.0.1", 0)) as free:
                port = free.getsockname()[1]
            upstream = str(served.base_url).rstrip("/")
            (tmp_path / "conf").write_text(_NGINX.format(port=port, upstream=upstream, settings=settings))
            subprocess.run(_CERTIFY.split(), cwd=tmp_path, check=True, capture_output=True)
            command = [nginx, "-p", tmp_path, "-c", "conf", "-e", "stderr"]
            proxy = stack.enter_context(subprocess.Popen(command))
            stack.callback(proxy.terminate)
            # It writes this file once it listens.
            while not (tmp_path / "nginx.pid").exists():
                assert proxy.poll() is None
                time.sleep(0.01)
            trusted = ssl.create_default_context(cafile=tmp_path / "cert.pem")
            client = httpx2.Client(base_url=f"https://127.0.0.1:{port}", verify=trusted, trust_env=False)
            return stack.enter_context(client)

        yield start


@pytest.fixture
def visitor(chromium):
    """A tab that, unlike `window`, may be refused."""
    with chromium.new_context(ignore_https_errors=True) as context:
        yield context.new_page()


def sign_in(tab, token=TOKEN):
    tab.get_by_label("Token").fill(token)
    tab.get_by_role("button", name="Sign in").click()


def rename(tab, name):
    tab.get_by_text("Rename").click()
    tab.get_by_label("Name").fill(name)
    tab.keyboard.press("Enter")


def test_a_form_outlasts_its_cookie_and_signing_out_ends_it_all(serve, sample, visitor):
    home = serve(sample, secrets=Secrets(TOKEN)).base_url
    visitor.goto(str(home.join("/topics/1")))
    sign_in(visitor)
    expect(visitor.get_by_text("Rename")).to_be_visible()
    visitor.context.clear_cookies()
    rename(visitor, 'Tea & "cake"')
    expect(visitor.locator("main")).to_contain_text("nothing has been done yet")
    sign_in(visitor, "a wrong token")
    expect(visitor.get_by_role("alert")).to_be_visible()
    assert sample.topics()["label"][0] != 'Tea & "cake"'
    sign_in(visitor)
    expect(visitor.locator("h1")).to_have_text('Tea & "cake"')

    visitor.get_by_role("button", name="Sign out").click()
    expect(visitor.get_by_label("Token")).to_be_visible()
    assert visitor.context.cookies() == []
    visitor.go_back()
    expect(visitor.get_by_label("Token")).to_be_visible()


def test_two_servers_on_one_host_keep_their_own_cookies(serve, sample, tmp_path):
    other = Community(shutil.copytree(sample.folder, tmp_path / "other"))
    first, second = (serve(community, secrets=Secrets(TOKEN)) for community in (sample, other))
    second.cookies = first.cookies.jar
    for client in (first, second):
        client.post("/login", data={"token": TOKEN})
    assert len(first.cookies) == 2
    second.post("/logout")
    assert [client.get("/api/topics").status_code for client in (first, second)] == [200, 401]


def test_behind_tls(serve, sample, behind_nginx, visitor):
    served = serve(sample, secrets=Secrets(TOKEN))
    proxy = behind_nginx(served, _AS_DOCUMENTED)
    visitor.goto(str(proxy.base_url.join("/topics/1")))
    sign_in(visitor)
    rename(visitor, "Through the proxy")
    expect(visitor.locator("h1")).to_have_text("Through the proxy")
    assert visitor.url.startswith(str(proxy.base_url))
    (cookie,) = visitor.context.cookies()
    assert (cookie["secure"], cookie["httpOnly"], cookie["sameSite"]) == (True, True, "Lax")

    def sent_from(origin, **headers):
        headers |= {"Origin": origin, "Cookie": f"{cookie['name']}={cookie['value']}"}
        return proxy.post("/topics/1/name", data={"name": "Renamed"}, headers=headers).status_code

    ours = str(proxy.base_url).rstrip("/")
    for origin in ("https://forum.example", "https://127.0.0.1", "null"):
        assert sent_from(origin) == sent_from(origin, **{"Sec-Fetch-Site": "same-site"}) == 403
    assert sample.topics()["label"][0] == "Through the proxy"
    # A browser too old to say `Sec-Fetch-Site` needs the proxy to pass Host on.
    assert sent_from(ours) == 303
    # No redirect leads out of TLS.
    slashed = proxy.get("/api/topics/", headers={"Authorization": f"Bearer {TOKEN}"})
    assert slashed.headers["Location"] == "/api/topics"


@pytest.mark.parametrize("settings", [_AS_DOCUMENTED, ""], ids=["as documented", "nginx's defaults"])
def test_a_server_with_no_token_refuses_a_proxy(client, behind_nginx, settings):
    refused = behind_nginx(client, settings).get("/api/topics")
    assert (refused.status_code, "THREADWISE_TOKEN" in refused.text) == (403, True)
