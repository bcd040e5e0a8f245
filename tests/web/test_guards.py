import gzip
import io
import json
import re
import signal
import socket
import subprocess
import sys
import zipfile
from pathlib import Path

import httpx
import pytest

import abduce
from abduce.web.settings import Settings

MODEL = b'format = 1\n[variables.a]\nstates = ["no", "yes"]\ntable = [0.5, 0.5]\n'
UPLOAD = "/api/uploads/model?name=a.toml"


def test_other_names_and_other_sites_are_refused(serve):
    client = serve(allowed_hosts=("Shop.test",))
    for headers, status in [
        ({"Host": "localhost:1"}, 200),
        ({"Host": "[::1]:1"}, 200),
        ({"Host": "shop.test", "Origin": "https://shop.test"}, 200),
        ({"Origin": str(client.base_url).rstrip("/")}, 200),
        ({"Host": "other.test"}, 403),
        ({"Host": "localhost.other.test"}, 403),
        ({"Host": "other.test@localhost"}, 403),
        ({"Origin": "http://other.test"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ]:
        assert client.get("/api/models", headers=headers).status_code == status, headers


def test_a_public_server_answers_to_addresses_and_takes_no_uploads_unless_told(serve):
    assert Settings("0.0.0.0").answers_to("192.0.2.7")
    assert not Settings("0.0.0.0").answers_to("other.test")
    assert not Settings().answers_to("192.0.2.7")
    assert not Settings(allowed_hosts=("proxy.test",)).takes_uploads
    client = serve(host="0.0.0.0")  # The fixture listens on loopback whatever the settings say.
    assert "--uploads" in client.post(UPLOAD, content=MODEL).json()["error"]
    assert client.get("/api/models").json()["upload_limit"] is None
    assert serve(host="0.0.0.0", uploads=True).post(UPLOAD, content=MODEL).status_code == 200


def test_an_upload_past_the_limit_is_refused_with_or_without_a_declared_length(serve):
    client = serve(upload_limit=len(MODEL))
    assert client.post(UPLOAD, content=MODEL).status_code == 200
    for content in (MODEL + b"\n", iter([MODEL, b"\n"])):
        reply = client.post(UPLOAD, content=content)
        assert (reply.status_code, "past the limit" in reply.json()["error"]) == (413, True)


def zipped(content, *others):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ("log.csv", *others):
            archive.writestr(name, content)
    return file.getvalue()


def test_the_upload_limit_holds_for_what_a_file_unpacks_to(serve, examples):
    cases = abduce.sample(examples["coffee"], 100).write_csv().encode()
    model, fitting = MODEL.ljust(len(cases)), "/api/uploads/fit?name=log&model=coffee"
    client = serve(upload_limit=len(cases))
    for address, content, pack in [
        (UPLOAD, model, gzip.compress),
        (fitting, cases, gzip.compress),
        (fitting, cases, zipped),
        (fitting, cases, lambda content: zipped(gzip.compress(content))),
    ]:
        assert client.post(address, content=pack(content)).status_code == 200
        reply = client.post(address, content=pack(content + b"\n"))
        assert (reply.status_code, "unpacks past" in reply.json()["error"]) == (413, True)
    workbook = zipped(cases, "[Content_Types].xml")
    assert client.post(fitting, content=workbook).status_code == 413
    reply = client.post(fitting, content=gzip.compress(cases)[:-20])
    assert reply.json()["error"].startswith("log: the compressed file is damaged")


def test_the_upload_limit_holds_for_a_parquet_files_cells(serve, examples):
    client, case = serve(upload_limit=17 * 2000), abduce.sample(examples["coffee"], 1)
    for rows, status in ((2000, 200), (2001, 413)):
        case[[0] * rows].write_parquet(file := io.BytesIO())
        assert len(file.getvalue()) < 17 * 2000
        for content in (file.getvalue(), gzip.compress(file.getvalue())):
            reply = client.post("/api/uploads/fit?name=log&model=coffee", content=content)
            assert reply.status_code == status


def test_work_past_the_limits_is_refused(serve, examples):
    client = serve(time_limit=1e-9)
    assert "time limit" in client.post("/api/models/coffee/query", json={}).json()["error"]
    assert "--time-limit" in client.get("/api/models/coffee/layout").json()["error"]
    cases = abduce.sample(examples["coffee"], 10).write_csv()
    reply = client.post("/api/uploads/fit?name=log.csv&model=coffee", content=cases)
    assert "--time-limit" in reply.json()["error"]


def test_layouts_run_no_script_from_the_working_directory(serve, tmp_path, monkeypatch):
    (tmp_path / "pickle.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONSAFEPATH", raising=False)
    assert serve().get("/api/models/coffee/layout").status_code == 200


def test_the_page_is_self_contained_and_never_parses_text_as_markup(serve):
    assert "default-src 'none'" in serve().get("/").headers["Content-Security-Policy"]
    files = list(Path(abduce.__file__).parent.glob("web/page/**/*.*"))
    assert files
    for file in files:
        text = file.read_text("utf-8").replace("http://www.w3.org/2000/svg", "")
        assert not re.search(r"https?:|innerHTML|outerHTML|insertAdjacentHTML", text), file


def test_the_command_explains_what_it_cannot_do(run):
    assert "did you mean 'coffee'" in run("serve", "cofee").err
    assert "the upload limit must be" in run("serve", "--upload-limit", "plenty").err
    with socket.create_server(("127.0.0.1", 0)) as taken:
        outcome = run("serve", "coffee", "--port", taken.getsockname()[1])
    assert outcome.status == 2
    assert "choose another --host or --port" in outcome.err


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send an interrupt to one child")
def test_the_command_serves_until_it_is_interrupted():
    command = [sys.executable, "-m", "abduce", "serve", "wet-grass", "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            url = json.loads(b"".join(process.stdout.readline() for _ in range(3)))["url"]
            assert url.startswith("http://127.0.0.1:")
            reply = httpx.post(
                f"{url}api/models/wet-grass/query", json={}, trust_env=False, timeout=50
            )
            assert reply.json()["marginals"]["rain"]["yes"] == pytest.approx(0.2)
            process.send_signal(signal.SIGINT)
            assert process.wait(20) == 0
            assert b"Traceback" not in process.stderr.read()
        finally:
            process.kill()
