"""Load on a `khichdi serve` that is started here, on loopback."""

import json
import random
import statistics
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException
from typing import Any, NamedTuple

import psutil
from harness import CORES, KHICHDI, SHORT_POST, fresh, on_cores, stretch

LARGE_CHARACTERS = 900_000
BAD_REQUESTS = (
    (b'{"texts": ["kal', 400),
    (b'{"texts": ["\xff\xfe"]}', 400),
    (b'{"texts": "kal"}', 422),
    (b'{"texts": [null]}', 422),
    (json.dumps({"texts": ["a" * 1_000_001]}).encode(), 413),
    (b" " * 5_000_000, 413),
)


class Soak(NamedTuple):
    outcomes: Counter[str]
    median_ms: float
    slowest_percent_ms: float
    server_mb: float


@contextmanager
def serving(model: str) -> Iterator[tuple[int, psutil.Process]]:
    """The server gets one core, and the clients the others."""
    with on_cores(CORES[:1]):
        arguments = [str(KHICHDI), "serve", "--port", "0", "--model", model]
        server = subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True)
    with server, on_cores(CORES[1:] or CORES):
        try:
            assert server.stderr
            greeting = server.stderr.readline()
            if "http://127.0.0.1:" not in greeting:
                raise RuntimeError(f"khichdi serve did not start: {greeting}")
            yield int(greeting.split("127.0.0.1:")[1].split("/")[0]), psutil.Process(server.pid)
        finally:
            server.terminate()


def _connect(port: int) -> closing[HTTPConnection]:
    return closing(HTTPConnection("127.0.0.1", port, timeout=300))


def _post(connection: HTTPConnection, body: bytes) -> tuple[int, bytes]:
    connection.request("POST", "/parse", body, {"Content-Type": "application/json"})
    response = connection.getresponse()
    return response.status, response.read()


def _body(texts: list[str]) -> bytes:
    return json.dumps({"texts": texts}).encode()


def _cpu(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:2])


def batch_load(posts: list[str], model: str, clients: int = 4, size: int = 100) -> tuple[float, float]:
    """Wall seconds until every answer is in, and the server's CPU seconds."""
    with serving(model) as (port, server), ThreadPoolExecutor(clients) as pool:

        def ask(texts: list[str]) -> bytes:
            with _connect(port) as connection:
                return _post(connection, _body(texts))[1]

        ask([SHORT_POST])
        start, cpu_start = time.perf_counter(), _cpu(server)
        answers = list(pool.map(ask, [posts[i : i + size] for i in range(0, len(posts), size)]))
        wall, cpu = time.perf_counter() - start, _cpu(server) - cpu_start
    if [doc["text"] for answer in answers for doc in json.loads(answer)["docs"]] != posts:
        raise RuntimeError("the service did not answer for the posts that it was sent")
    return wall, cpu


def beside_large(posts: list[str], model: str, texts: int) -> tuple[float, float]:
    """A short request's longest wait while a large one runs: in seconds, and in the server's CPU seconds."""
    whole = " ".join(post for post in stretch(posts, 20_000) if post.isascii())[:LARGE_CHARACTERS]
    step = len(whole) // texts
    body = _body([whole[start : start + step] for start in range(0, len(whole), step)])
    waits, cpu_waits = [], []
    with serving(model) as (port, server), _connect(port) as small, _connect(port) as large:
        _post(small, _body([SHORT_POST]))
        with ThreadPoolExecutor(1) as pool:
            answer = pool.submit(_post, large, body)
            while not answer.done():
                start, cpu_start = time.perf_counter(), _cpu(server)
                status, _ = _post(small, _body([SHORT_POST]))
                waits.append(time.perf_counter() - start)
                cpu_waits.append(_cpu(server) - cpu_start)
                if status != 200:
                    raise RuntimeError(f"a short request got status {status}")
                time.sleep(0.02)
    if (status := answer.result()[0]) != 200:
        raise RuntimeError(f"the large request got status {status}")
    return max(waits), max(cpu_waits)


def _expected(posts: list[str], model: str) -> dict[str, Any]:
    import khichdi

    nlp = khichdi.load(model)
    return {post: nlp(post).to_dict() for post in posts}


def soak(posts: list[str], model: str, seconds: float, clients: int = 64) -> Soak:
    """Compare every answer with that of `nlp(text)`. A tenth of the requests are bad or abandoned."""
    expected = fresh(_expected, posts, model)

    def client(seed: int) -> tuple[Counter[str], list[float]]:
        rng = random.Random(seed)
        outcomes: Counter[str] = Counter()
        times = []
        with _connect(port) as connection:
            while time.perf_counter() < deadline:
                texts = rng.choices(posts, k=rng.choice((1, 1, 2, 5, 20)))
                kind = rng.random()
                body, wanted = rng.choice(BAD_REQUESTS) if kind < 0.08 else (_body(texts), 200)
                start = time.perf_counter()
                try:
                    if kind > 0.98:
                        sent = rng.choice((body, body[:5]))
                        connection.request("POST", "/parse", sent, {"Content-Length": str(len(body))})
                        connection.close()
                        outcomes["abandoned by the client"] += 1
                        continue
                    status, answer = _post(connection, body)
                except (OSError, HTTPException):
                    connection.close()
                    outcomes["lost"] += 1
                    continue
                if status == 503:
                    outcomes["told to retry"] += 1
                elif status != wanted:
                    outcomes["wrong"] += 1
                elif status != 200:
                    outcomes["bad and refused"] += 1
                else:
                    times.append(1000 * (time.perf_counter() - start))
                    right = json.loads(answer)["docs"] == [expected[text] for text in texts]
                    outcomes["right" if right else "wrong"] += 1
        return outcomes, times

    with serving(model) as (port, server), ThreadPoolExecutor(clients) as pool:
        deadline = time.perf_counter() + seconds
        results = list(pool.map(client, range(clients)))
        server_mb = server.memory_info().rss / 2**20
    centiles = statistics.quantiles([ms for _, times in results for ms in times], n=100)
    return Soak(sum((outcomes for outcomes, _ in results), Counter()), centiles[49], centiles[98], server_mb)
