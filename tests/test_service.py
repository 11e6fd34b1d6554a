import json
import logging
import re
import signal
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from fakes import FakeStage
from serving import GatedStage, serving
from shell_fakes import ScriptedPipeline

from khichdi import InputError, ModelError, Pipeline, load
from khichdi.cli import serve
from khichdi.formats.conllu import to_conllu
from khichdi.storage.folder import ModelFolder
from khichdi.web.answers import JSON
from khichdi.web.batcher import BATCH_CHARACTERS
from khichdi.web.schema import ParseResponse
from khichdi.web.server import listen

NLP = ScriptedPipeline()
TEXTS = [
    "yaar kal ka match? it ws amazing",
    "",
    "  ",
    "घर chalo 😂\nplz",
    'a "b" \\ <i>',
    "Asha Rao phir pune",
]
LARGE = "kal " * BATCH_CHARACTERS


def connect(url):
    return httpx.Client(base_url=url, trust_env=False, timeout=30)


@pytest.fixture(scope="module")
def client():
    with serving(NLP) as url, connect(url) as client:
        yield client


def hold(stage, client, pool, texts):
    """Post the texts, one to a request, so that all but the first are waiting in the queue."""
    answers = [pool.submit(client.post, "/parse", json={"texts": [texts[0]]})]
    assert stage.entered.wait(30)
    answers += [pool.submit(client.post, "/parse", json={"texts": [text]}) for text in texts[1:]]
    until_waiting(client, len(texts) - 1)
    return answers


def until_waiting(client, requests):
    deadline = time.monotonic() + 30
    while client.get("/health").json()["waiting"] != requests:
        assert time.monotonic() < deadline
        time.sleep(0.005)


def send(url, data):
    connection = socket.create_connection(("127.0.0.1", httpx.URL(url).port), timeout=30)
    connection.sendall(data)
    return connection


def request_for(text):
    body = json.dumps({"texts": [text]}).encode()
    return b"POST /parse HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body)


def until_closed(connection):
    with connection, connection.makefile("rb") as stream:
        return stream.read()


def test_answers_are_those_of_the_pipeline_and_fit_the_description(client):
    answer = client.post("/parse", json={"texts": TEXTS}).json()
    assert answer == {"docs": [NLP(text).to_dict() for text in TEXTS]}
    assert ParseResponse.model_validate(answer).model_dump() == answer
    assert client.post("/parse", json={"texts": []}).json() == {"docs": []}


def test_half_an_emoji_comes_back_as_it_was_sent(client):
    answer = client.post("/parse", content=rb'{"texts": ["kal \ud83d"]}')
    assert answer.json()["docs"] == [NLP("kal \ud83d").to_dict()]


@pytest.mark.parametrize("how", [{"params": {"format": "conllu"}}, {"headers": {"Accept": "text/x-conllu"}}])
def test_conllu_on_request(client, how):
    answer = client.post("/parse", json={"texts": TEXTS}, **how)
    assert answer.headers["content-type"] == "text/x-conllu; charset=utf-8"
    assert answer.text == "".join(to_conllu(NLP(text), number) for number, text in enumerate(TEXTS, 1))


def test_health_and_description(client):
    by_hand = {"model": None, "checksum": None, "conventions": "treebank"}
    assert client.get("/health").json() == {"status": "ok", "waiting": 0, **by_hand}
    operation = client.get("/openapi.json").json()["paths"]["/parse"]["post"]
    assert operation["requestBody"]["content"]["application/json"]["schema"]["required"] == ["texts"]
    assert "1,048,576 bytes" in operation["responses"]["413"]["description"]


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"", 400, "not JSON"),
        (b'{"texts": ["\xff"]}', 400, "UTF-8"),
        (b"[" * 100_000, 400, "not JSON"),
        (b'["kal"]', 422, "must be an object"),
        (b'{"text": "kal"}', 422, "texts: Field required"),
        (b'{"texts": "kal"}', 422, "texts: Input should be a valid list"),
        (b'{"texts": ["kal", null]}', 422, "texts.1"),
        (b'{"texts": [], "to": "conllu"}', 422, "to: Extra"),
        (b'{"texts": [], "script": "latin"}', 422, "'mixed', 'devanagari' or 'roman'"),
        (rb'{"texts": [], "\ud83d": 1}', 422, "unicode"),
        (json.dumps({"texts": [""] * 10_001}).encode(), 413, "10,000"),
        (json.dumps({"texts": ["a" * 1_000_001]}).encode(), 413, "1,000,000 characters"),
        (b" " * (2**20 + 1), 413, "1,048,576 bytes"),
    ],
    ids=range(13),
)
def test_a_bad_request_is_told_its_cause(client, body, status, cause):
    answer = client.post("/parse", content=body)
    assert (answer.status_code, cause in answer.json()["detail"]) == (status, True)
    assert client.get("/health").status_code == 200


def test_an_unknown_format_is_refused(client):
    answer = client.post("/parse?format=xml", json={"texts": []})
    assert (answer.status_code, "'json' or 'conllu'" in answer.json()["detail"]) == (422, True)


def test_a_body_of_undeclared_size_is_held_to_the_limit(client):
    assert client.post("/parse", content=(b" " * 100_000 for _ in range(30))).status_code == 413


def test_a_client_that_is_still_sending_gets_its_413(client):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with pytest.raises(urllib.error.HTTPError, match="413"):
        opener.open(f"{client.base_url}parse", b" " * 30_000_000)


def test_waiting_requests_share_a_batch_and_each_gets_its_own_answer():
    stage = GatedStage()
    texts = [f"kal {number}" for number in range(20)]
    with serving(Pipeline([stage])) as url, connect(url) as client, ThreadPoolExecutor(20) as pool:
        answers = hold(stage, client, pool, texts)
        stage.gate.set()
        expected = [[doc.to_dict()] for doc in Pipeline([FakeStage()]).pipe(texts)]
        assert [answer.result().json()["docs"] for answer in answers] == expected
    assert [tokens for tokens, _ in stage.calls] == [2, 38]


@pytest.mark.parametrize("limit", [{"waiting_requests": 2}, {"waiting_characters": 10}])
def test_a_full_queue_refuses_at_once_and_recovers(limit):
    stage = GatedStage()
    with serving(Pipeline([stage]), **limit) as url, connect(url) as client, ThreadPoolExecutor(3) as pool:
        answers = hold(stage, client, pool, ["kal"] * 3)
        refused = client.post("/parse", json={"texts": ["kal"]})
        stage.gate.set()
        assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
        assert [answer.result().status_code for answer in answers] == [200] * 3
        assert client.post("/parse", json={"texts": ["kal"]}).status_code == 200


def test_a_failure_spares_the_rest_of_its_batch_and_logs_no_text(caplog, capfd):
    stage = GatedStage()
    texts = ["kal", "ghar", "poison raaz", "chalo"]
    with serving(Pipeline([stage])) as url, connect(url) as client, ThreadPoolExecutor(4) as pool:
        answers = hold(stage, client, pool, texts)
        stage.gate.set()
        assert [answer.result().status_code for answer in answers] == [200, 200, 500, 200]
        client.get("/?text=raaz")
    logged = "".join(r.getMessage() for r in caplog.records if r.levelno > logging.INFO)
    assert "RuntimeError" in logged
    assert "raaz" not in logged + "".join(capfd.readouterr())


def test_a_port_in_use_is_named():
    with (
        listen("127.0.0.1", 0) as taken,
        pytest.raises(InputError, match=r"cannot listen on 127\.0\.0\.1:\d+"),
    ):
        listen("127.0.0.1", taken.getsockname()[1])


def test_health_names_the_model_but_not_its_path(fake_model):
    with serving(load(fake_model)) as url, connect(url) as client:
        health = client.get("/health").json()
    assert (health["model"], health["checksum"]) == ("model", ModelFolder.open(fake_model).checksum)


def test_the_description_has_every_output(client):
    schemas = client.get("/openapi.json").json()["components"]["schemas"]
    doc = NLP("Asha").to_dict()
    [sentence] = doc["sentences"]
    [token] = sentence["tokens"]
    parts = {"Doc": doc, "Entity": doc["entities"][0], "Sentence": sentence, "Token": token}
    for name, value in (parts | {"Confidence": token["confidence"]}).items():
        assert schemas[name]["required"] == list(value)


def test_the_script_is_given_in_the_body_or_the_query(client):
    def post(query, **body):
        return client.post("/parse", params=query, json={"texts": ["kal"], **body})

    assert post({}, script="roman").json()["docs"][0]["normalized"] == "roman"
    assert post({"script": "devanagari"}).json()["docs"][0]["normalized"] == "devanagari"
    assert "Norm=roman" in post({"format": "conllu"}, script="roman").text
    assert post({"script": "roman"}, script="mixed").status_code == 422


def test_a_script_that_the_model_cannot_write_is_refused():
    class WithoutTables(Pipeline):
        def pipe(self, texts, *, script):
            raise ModelError(f"no tables for {script}")

    with serving(WithoutTables([FakeStage()])) as url, connect(url) as client:
        answer = client.post("/parse", json={"texts": ["kal"], "script": "roman"})
    assert (answer.status_code, answer.json()) == (422, {"detail": "no tables for roman"})


def test_waiting_requests_each_get_their_own_script():
    stage = GatedStage()
    scripts = ["roman", "devanagari"] * 3
    with serving(ScriptedPipeline([stage])) as url, connect(url) as client, ThreadPoolExecutor(7) as pool:
        hold(stage, client, pool, ["kal"])
        asked = [pool.submit(client.post, "/parse", json={"texts": ["kal"], "script": s}) for s in scripts]
        until_waiting(client, len(scripts))
        stage.gate.set()
        assert [answer.result().json()["docs"][0]["normalized"] for answer in asked] == scripts


@pytest.mark.parametrize("text", [*TEXTS, "kal " * 7, "Asha \ud83d phir kal"])
def test_a_long_texts_json_is_the_same_in_pieces(text, monkeypatch):
    monkeypatch.setattr("khichdi.web.answers.LONG_TEXT", 0)
    monkeypatch.setattr("khichdi.web.answers.TOKENS_AT_ONCE", 3)
    assert json.loads(b"".join(JSON.render([NLP(text)]))) == {"docs": [NLP(text).to_dict()]}


def test_small_requests_are_answered_while_one_large_text_runs():
    stage = GatedStage("lamba")
    large = "lamba " + "kal? " * (BATCH_CHARACTERS // 5)
    with serving(Pipeline([stage])) as url, connect(url) as client, ThreadPoolExecutor(1) as pool:
        [answer] = hold(stage, client, pool, [large])
        assert client.post("/parse", json={"texts": ["ghar"]}).json()["docs"][0]["normalized"] == "घर"
        assert not answer.done()
        stage.gate.set()
        assert answer.result().json()["docs"] == [Pipeline([FakeStage()])(large).to_dict()]


@pytest.mark.parametrize("text", ["kal", LARGE], ids=["small", "large"])
def test_the_waiting_request_of_a_client_that_has_gone_is_dropped_and_frees_its_room(text):
    stage = GatedStage()
    room = {"waiting_characters": len(text) + 1}
    with serving(Pipeline([stage]), **room) as url, connect(url) as client:
        with send(url, request_for(text)):
            assert stage.entered.wait(30)
            for _ in range(2):
                with send(url, request_for(text)):
                    until_waiting(client, 1)
                until_waiting(client, 0)
        stage.gate.set()
    assert sum(tokens for tokens, _ in stage.calls) == len(text.split())


def test_a_running_request_stops_when_its_client_has_gone():
    stage = GatedStage()
    body = json.dumps({"texts": ["kal"] * 10_000}).encode()
    head = b"POST /parse HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % len(body)
    with serving(Pipeline([stage])) as url, connect(url) as client:
        with send(url, head + body):
            assert stage.entered.wait(30)
        # The server hears of this later departure after that one.
        with send(url, head + body):
            until_waiting(client, 1)
        until_waiting(client, 0)
        stage.gate.set()
    assert len(stage.calls) == 1


@pytest.mark.parametrize("limit", ["stall_seconds", "upload_seconds"])
def test_a_stalled_upload_is_told_so_and_closed(limit):
    with serving(NLP, **{limit: 0.3}) as url:
        assert until_closed(send(url, request_for("kal")[:-3])).startswith(b"HTTP/1.1 408")


@pytest.mark.parametrize("sent", [b"", b"POST /parse HT"])
def test_a_connection_whose_headers_never_end_is_closed(sent):
    with serving(NLP, stall_seconds=0.1) as url:
        assert until_closed(send(url, sent)) == b""


def test_a_slow_analysis_is_not_taken_for_a_stall():
    stage = GatedStage()
    with serving(Pipeline([stage]), stall_seconds=0.2) as url, send(url, request_for("kal")) as connection:
        assert stage.entered.wait(30)
        time.sleep(0.5)
        stage.gate.set()
        assert connection.recv(12) == b"HTTP/1.1 200"


def test_an_old_pydantic_is_named(cli, monkeypatch):
    monkeypatch.setattr(serve, "version", lambda name: "1.10.2")
    result = cli("serve", "--port", 0)
    assert (result.code, "needs pydantic 2.8 or later, not 1.10.2" in result.err) == (1, True)


@pytest.mark.parametrize("forced", [False, True])
def test_the_command_serves_the_shipped_model_on_loopback_and_stops_quietly(forced):
    command = [sys.executable, "-m", "khichdi", "serve", "--port", "0", "--conventions", "treebank"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+/", server.stderr.readline())[0]
            with send(url, request_for("kal")[:-3] if forced else b"") as other, connect(url) as client:
                docs = client.post("/parse?note=raaz", json={"texts": TEXTS}).json()["docs"]
                health = client.get("/health").json()
                server.send_signal(signal.SIGINT if forced else signal.SIGTERM)
                if forced:
                    time.sleep(0.3)  # two signals that come together count as one
                    server.send_signal(signal.SIGINT)
                    # From Python 3.12, asyncio waits for open connections, so the stalled upload times out.
                    assert other.recv(12) == b"HTTP/1.1 %d" % (408 if sys.version_info >= (3, 12) else 503)
                assert server.communicate(timeout=30) == ("", "")
        finally:
            server.kill()
    assert docs == [doc.to_dict() for doc in load(conventions="treebank").pipe(TEXTS)]
    assert (health["model"], health["conventions"]) == ("fast", "treebank")
