"""The page's response to a click, and the server under many clients, on loopback."""

import json
import shutil
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
import psutil
from playwright.sync_api import sync_playwright

import abduce
from abduce.runtime.memory import in_bytes
from benchmarks.harness import COMMAND, Report
from benchmarks.workloads import HEPAR, as_findings, flat, leaf_cases

_CLICKS = 15
_CLIENTS, _REQUESTS_EACH, _ROUNDS = 32, 40, 5
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]

# From the click to the first frame after the server's answer has changed the page.
_CLICK = """async (button) => {
  const frame = () => new Promise((done) => requestAnimationFrame(done));
  const start = performance.now();
  document.querySelector(button).dispatchEvent(new MouseEvent("click", { bubbles: true }));
  do await frame(); while (document.querySelector("main").ariaBusy === "true");
  await new Promise((done) => setTimeout(done));
  return (performance.now() - start) / 1000;
}"""


def run(report: Report) -> None:
    command = [*COMMAND, "serve", str(HEPAR), "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout is not None
            url = json.loads("".join(server.stdout.readline() for _ in range(3)))["url"]
            _clicks(report, url)
            _clients(report, url, psutil.Process(server.pid))
        finally:
            server.terminate()


def _clicks(report: Report, url: str) -> None:
    report.table("Click to repaint, Hepar II", "View", "Median", "Slowest")
    views = {"Troubleshoot": ".answers button:last-child", "Network": ".node:not(.observed) .state"}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_QUIET)
        for view, button in views.items():
            page, times = browser.new_page(), []
            page.goto(url)
            page.get_by_role("link", name=view).click()
            page.locator(button).first.wait_for()
            for _ in range(_CLICKS):
                page.wait_for_timeout(300)
                if not page.locator(button).count():  # It has reached a verdict.
                    page.get_by_role("button", name="Start over").click()
                    page.wait_for_timeout(300)
                times.append(page.evaluate(_CLICK, button))
            report.row(f"{view}, {len(times)} clicks", statistics.median(times), max(times))
            report.target(f"a click in the {view} view", statistics.median(times) <= 0.1)


def _clients(report: Report, url: str, server: psutil.Process) -> None:
    network = abduce.load(HEPAR)
    assert isinstance(network, abduce.Network)
    cases, engine = as_findings(leaf_cases(network, 200)), abduce.Engine(network)
    expected = [flat(engine.marginals(case)) for case in cases]

    def client(seed: int) -> None:
        with httpx.Client(base_url=url, timeout=30, trust_env=False) as connection:
            for case in np.random.default_rng(seed).integers(len(cases), size=_REQUESTS_EACH):
                reply = connection.post(
                    f"api/models/{HEPAR.stem}/query", json={"findings": cases[case]}
                )
                found = [p for row in reply.json()["marginals"].values() for p in row.values()]
                report.check("an answer under load", found, expected[case])

    report.table(f"{_CLIENTS} clients at once", "Requests so far", "A second", "Server's memory")
    sizes = []
    for done in range(1, _ROUNDS + 1):
        start = time.perf_counter()
        with ThreadPoolExecutor(_CLIENTS) as pool:
            list(pool.map(client, range(done * _CLIENTS, (done + 1) * _CLIENTS)))
        rate = _CLIENTS * _REQUESTS_EACH / (time.perf_counter() - start)
        sizes.append(server.memory_info().rss)
        report.row(f"{done * _CLIENTS * _REQUESTS_EACH:,}", f"{rate:,.0f}", in_bytes(sizes[-1]))
    report.target("the server's memory grows", sizes[-1] <= 1.05 * sizes[1])
