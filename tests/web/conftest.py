import os
import shutil
from contextlib import ExitStack
from threading import Thread

import httpx
import pytest
from playwright.sync_api import sync_playwright

import abduce
from abduce.web.app import create_app
from abduce.web.server import Server
from abduce.web.settings import Settings

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture(scope="session")
def examples():
    return {name: abduce.example(name) for name in ("coffee", "burglary", "wet-grass")}


@pytest.fixture
def serve(examples):
    """Starts a server on a free port of loopback, and gives a client of it."""
    with ExitStack() as stack:

        def start(models=None, **settings):
            server = Server(create_app(models or examples, Settings(**settings)), "127.0.0.1", 0)
            thread = Thread(target=server.run_until_stopped)
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            client = httpx.Client(base_url=server.url, timeout=50, trust_env=False, verify=False)
            return stack.enter_context(client)

        yield start


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("there is no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=_QUIET)


@pytest.fixture
def visit(serve, browser):
    """Opens a new server's page. A script's error, or a request to elsewhere, fails the test."""
    problems = []
    with browser.new_context() as context:

        def open_page(address="", models=None, **settings):
            url, page = str(serve(models, **settings).base_url), context.new_page()
            page.on("pageerror", problems.append)
            page.on("dialog", problems.append)
            page.on("console", lambda line: "Policy" in line.text and problems.append(line.text))
            page.on("request", lambda sent: url in sent.url or problems.append(sent.url))
            page.goto(url + address)
            return page

        yield open_page
    assert problems == []
