import gzip
import io
import math
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from threading import Event

import pygraphviz
import pytest

import abduce
from abduce import Factor, FactorGraph, Network, NoisyMax, Variable
from abduce.diagnosis import diagnose
from abduce.diagnosis.case import Case
from abduce.diagnosis.evaluation import evaluate
from abduce.web.shelf import MOST_UPLOADS

from support.models import YES_NO

COFFEE = "/api/models/coffee"
STRUCTURE = b'format = 1\nstates = ["no", "yes"]\n[variables.a]\n[variables.b]\nparents = ["a"]\n'


def upload(client, purpose, name, content, **parameters):
    return client.post(
        f"/api/uploads/{purpose}", params={"name": name, **parameters}, content=content
    )


def test_query_gives_the_worked_figures(serve):
    client = serve()
    answer = client.post(f"{COFFEE}/query", json={"findings": {"hp": False, "TA": 0}}).json()
    assert answer["marginals"]["dp"]["yes"] == pytest.approx(0.54861233)
    assert answer["findings"] == {"hp": "no", "ta": "no"}
    for finding in (["yes"], {"no": 0, "yes": 1}):
        question = {"findings": {"holmes": finding}, "targets": ["watson"]}
        answer = client.post("/api/models/wet-grass/query", json=question).json()
        assert answer["marginals"] == {
            "watson": pytest.approx({"no": 0.21176471, "yes": 0.78823529})
        }


def test_diagnose_gives_the_whole_report_or_some_parts(serve, examples):
    client, question = serve(), {"findings": {"ta": "no"}}
    whole = client.post(f"{COFFEE}/diagnose", json=question).json()
    assert whole.keys() == diagnose(examples["coffee"]).to_dict().keys()
    assert whole["explanations"][0]["probability"] == pytest.approx(0.32639956)
    some = client.post(
        f"{COFFEE}/diagnose", json=question | {"parts": ["tests"], "why": [{}]}
    ).json()
    assert "explanations" not in some
    assert some["tests"][0]["bits"] == pytest.approx(0.976737, abs=1e-6)
    assert (some["why"][0]["variable"], some["why"][0]["entries"][0]["variable"]) == ("fp", "ta")


def test_findings_come_back_in_the_form_that_they_are_sent_in(serve):
    client, findings = serve(), {"ta": "no", "hp": {"no": 0.8, "yes": 0.1}, "lo": ["no", "yes"]}
    for route, more in (("query", {}), ("diagnose", {}), ("diagnose", {"parts": []})):
        reply = client.post(f"{COFFEE}/{route}", json={"findings": findings} | more)
        assert reply.json()["findings"] == findings


def test_a_clash_names_its_events_even_across_a_repair(serve):
    case = Case().skip("ls").observe("wv", "?").observe("ta", "no").repair("fp")
    case = case.observe("hp", "no").observe("fp", "yes")
    for route in ("query", "diagnose"):
        reply = serve().post(f"{COFFEE}/{route}", json={"case": case.to_dict()})
        assert reply.status_code == 422
        assert (reply.json()["clash"], reply.json()["events"]) == ({"fp": "yes"}, [5])


def test_messages_tables_and_layouts(serve):
    client = serve()
    sent = client.post(f"{COFFEE}/messages", json={"method": "sum-product"}).json()["messages"]
    assert len(sent) == 66
    table = client.get(f"{COFFEE}/table", params={"variable": "gw", "start": 6}).json()
    assert (table["total"], table["rows"][0]["given"]) == (8, ["yes", "yes", "no"])
    assert table["rows"][0]["probabilities"][1] == pytest.approx(0.0976022133)
    near = client.get(f"{COFFEE}/layout", params={"around": "me"}).json()
    assert [node["name"] for node in near["nodes"]] == ["gs", "gw", "me", "ta"]


def test_a_noisy_max_shows_its_parameters_however_many_its_causes(serve):
    chances = {f"c{number}": number / 100 for number in range(100)}
    causes = [Variable(name, YES_NO, table=[0.9, 0.1]) for name in chances]
    net = Network([*causes, Variable("e", YES_NO, chances, NoisyMax(chances, leak=0.25))])
    fitted = abduce.fit(net, abduce.sample(net, 50))
    client = serve({"given": net, "fitted": fitted})
    first, last = (
        client.get(f"/api/models/given/table?variable=e&start={start}").json() for start in (0, 192)
    )
    assert (first["noisy_max"], first["total"], len(last["rows"])) == (True, 201, 9)
    assert first["rows"][0] == {"given": [], "probabilities": [0.75, 0.25], "cases": None}
    assert last["rows"][-1]["given"] == ["c99", "yes"]
    assert last["rows"][-1]["probabilities"] == pytest.approx([0.01, 0.99])
    leak = client.get("/api/models/fitted/table?variable=e").json()["rows"][0]
    assert leak["cases"] == pytest.approx(50)


def test_a_markov_network_can_be_queried_but_not_diagnosed(serve):
    client = serve({"m": FactorGraph([Factor({"a": [0, 1], "b": [0, 1]}, [[0, 3], [2, 2]])])})
    question = {"case": Case().observe("b", "1").to_dict()}
    answer = client.post("/api/models/m/query", json=question).json()
    assert answer["marginals"]["a"] == pytest.approx({"0": 0.6, "1": 0.4})
    assert answer["log_evidence"] == pytest.approx(math.log(5))
    assert "Bayesian" in client.post("/api/models/m/diagnose", json=question).json()["error"]


def test_bad_input_gets_a_4xx_and_our_message(serve):
    client = serve()
    for route, body, status, words in [
        ("coffee/query", '{"findings": {"hp": "yess"}}', 422, "did you mean 'yes'"),
        ("coffee/query", '{"finding": {}}', 422, "body.finding"),
        ("coffee/query", '{"findings": {"hp": {"no": NaN, "yes": 1}}}', 422, "finite"),
        ("coffee/query", '{"findings": {"hp": [[1]]}}', 422, "body.findings.hp"),
        ("coffee/query", '{"findings": {"hp": "\\ud800"}}', 422, "hp"),
        ("coffee/query", '{"findings": ', 422, "JSON"),
        ("coffee/query", '{"case": {"format": 1, "events": [3]}}', 422, "event 1"),
        ("coffee/query", '{"case": {}, "findings": {}}', 422, "not both"),
        ("coffee/query", " " * 1_000_001, 413, "limit of 1 MB"),
        ("coffee/diagnose", '{"explanations": 1000000}', 422, "explanations"),
        ("coffee/diagnose", '{"why": [{"variable": "ta"}]}', 422, "ta is not a fault"),
        ("tea/query", "{}", 404, "no model 'tea'"),
    ]:
        headers = {"Content-Type": "application/json"}
        reply = client.post(f"/api/models/{route}", content=body, headers=headers)
        assert (reply.status_code, words in reply.json()["error"]) == (status, True), reply.text
    assert "Content-Type" in client.post(f"{COFFEE}/query", content="{}").json()["error"]


def test_upload_fit_and_download(serve, tmp_path):
    client = serve()
    structure = upload(client, "model", "pair.toml.gz", gzip.compress(STRUCTURE)).json()["id"]
    assert "no table" in client.post(f"/api/models/{structure}/query", json={}).json()["error"]
    cases = b"a,b,note\nyes,yes,x\nyes,no,x\nyes,yes,x\nno,no,x\n"
    fitted = upload(client, "fit", "log.csv", cases, model=structure).json()
    assert "'note'" in fitted["notes"][0]
    rows = client.get(f"/api/models/{fitted['id']}/table?variable=b").json()["rows"]
    assert [row["cases"] for row in rows] == [1, 3]
    file = client.get(f"/api/models/{fitted['id']}/file?suffix=.bif").json()
    (tmp_path / "pair.bif").write_text(file["text"])
    assert abduce.load(tmp_path / "pair.bif").table("b")[1] == pytest.approx([0.4, 0.6])


def test_evaluate_matches_the_library(serve, examples):
    cases = abduce.sample(examples["coffee"], 300, seed=1)
    cases.write_parquet(file := io.BytesIO())
    reply = upload(serve(), "evaluate", "log.parquet", file.getvalue(), model="coffee").json()
    expected = evaluate(examples["coffee"], cases)
    assert (reply["evaluation"]["cases"], reply["evaluation"]["top1"]) == (300, expected.top1)


def test_an_uploads_name_is_for_messages_and_never_a_path(serve, tmp_path):
    client, real = serve(), tmp_path / "real.toml"
    real.write_bytes(STRUCTURE)
    assert upload(client, "model", str(real), b"").json()["error"].startswith(f"{real}: ")
    assert real.read_bytes() == STRUCTURE
    structure = upload(client, "model", "pair.toml", STRUCTURE).json()["id"]
    error = upload(client, "fit", "log.csv", b"a,b\nyes,maybe\n", model=structure).json()["error"]
    assert error.startswith("log.csv")
    assert "maybe" in error


def test_old_uploads_are_forgotten_and_come_back_under_the_same_id(serve):
    client = serve()
    names = [f"{n}.toml" for n in range(MOST_UPLOADS + 1)]
    ids = [upload(client, "model", name, STRUCTURE).json()["id"] for name in names]
    assert [client.get(f"/api/models/{key}").status_code for key in ids[:2]] == [404, 200]
    assert upload(client, "model", names[0], STRUCTURE).json()["id"] == ids[0]


def test_concurrent_clients_get_their_own_answers(serve, examples):
    client, names = serve(), ("ls", "vp", "wv", "hp", "ta")
    cases = [dict(zip(names, states, strict=True)) for states in product(("no", "yes"), repeat=5)]
    with ThreadPoolExecutor(len(cases)) as pool:
        replies = pool.map(lambda c: client.post(f"{COFFEE}/query", json={"findings": c}), cases)
    oracle = abduce.SumProduct(examples["coffee"])
    for case, reply in zip(cases, replies, strict=True):
        assert reply.json()["marginals"]["fp"] == pytest.approx(dict(oracle.marginals(case)["fp"]))


def test_a_slow_request_does_not_block_the_others(serve, monkeypatch):
    client, begun, released = serve(), Event(), Event()
    marginals = abduce.Engine.marginals

    def slow_for_one_finding(engine, findings, *arguments):
        if findings and "ls" in findings:
            begun.set()
            assert released.wait(20)
        return marginals(engine, findings, *arguments)

    monkeypatch.setattr(abduce.Engine, "marginals", slow_for_one_finding)
    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(client.post, f"{COFFEE}/query", json={"findings": {"ls": "no"}})
        assert begun.wait(20)
        assert client.post(f"{COFFEE}/query", json={}).status_code == 200
        assert not slow.done()
        released.set()
    assert slow.result().status_code == 200


def test_graphviz_never_runs_in_the_servers_process_where_it_would_block_all(serve, monkeypatch):
    monkeypatch.delattr(pygraphviz.AGraph, "layout")
    tangled = Network(Variable(f"v{i}", YES_NO, [f"v{j}" for j in range(i)]) for i in range(80))
    client = serve({"coffee": abduce.example("coffee"), "tangled": tangled})
    assert len(client.get(f"{COFFEE}/layout").json()["edges"]) == 16
    assert "too tangled" in client.get("/api/models/tangled/layout").json()["error"]


def test_openapi_describes_the_requests_and_refusals(serve):
    client = serve()
    description = client.get("/openapi.json").json()
    assert "4XX" in description["paths"]["/api/models/{model}/diagnose"]["post"]["responses"]
    assert "symptom" in description["components"]["schemas"]["DiagnosisQuestion"]["properties"]
    assert client.get("/docs").status_code == client.get("/redoc").status_code == 404
