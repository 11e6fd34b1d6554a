import json
import logging
import re
import subprocess
import sys
import threading
import time
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from fakes import FakeStage
from serving import serving

from khichdi import InputError, Pipeline
from khichdi.formats.conllu import to_conllu
from khichdi.web.schema import ParseResponse
from khichdi.web.server import listen

NLP = Pipeline([FakeStage()])
TEXTS = ["yaar kal ka match? it ws amazing", "", "  ", "घर chalo 😂\nplz", 'a "b" \\ <i>']


class GatedStage(FakeStage):
    """Holds each batch until the test opens the gate, and fails on one word."""

    def __init__(self):
        super().__init__()
        self.entered, self.gate = threading.Event(), threading.Event()

    def __call__(self, batch, wanted):
        self.entered.set()
        assert self.gate.wait(30)
        if "poison" in batch.forms:
            raise RuntimeError(" ".join(batch.forms))
        super().__call__(batch, wanted)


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
    deadline = time.monotonic() + 30
    while client.get("/health").json()["waiting"] < len(texts) - 1:
        assert time.monotonic() < deadline
    return answers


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
    assert client.get("/health").json() == {"status": "ok", "waiting": 0}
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
        (rb'{"texts": [], "\ud83d": 1}', 422, "unicode"),
        (json.dumps({"texts": [""] * 10_001}).encode(), 413, "10,000"),
        (json.dumps({"texts": ["a" * 1_000_001]}).encode(), 413, "1,000,000 characters"),
        (b" " * (2**20 + 1), 413, "1,048,576 bytes"),
    ],
    ids=range(12),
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
        assert [answer.result().json()["docs"] for answer in answers] == [[NLP(t).to_dict()] for t in texts]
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


def test_the_command_serves_the_shipped_model_on_loopback_and_stops_quietly(nlp):
    command = [sys.executable, "-c", "from khichdi.cli import main; main()", "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+/", server.stderr.readline())[0]
            with connect(url) as client:
                docs = client.post("/parse?note=raaz", json={"texts": TEXTS}).json()["docs"]
        finally:
            server.terminate()
        assert server.communicate() == ("", "")
    assert docs == [nlp(text).to_dict() for text in TEXTS]
