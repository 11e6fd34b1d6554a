"""The real service on a loopback port, in a thread."""

import threading
from contextlib import contextmanager

from fakes import FakeStage

from khichdi.web.app import Limits, create_app
from khichdi.web.server import address, listen, server


class GatedStage(FakeStage):
    """Holds each batch, or each that has a given word, until the test opens the gate."""

    def __init__(self, word=None):
        super().__init__()
        self.word = word
        self.entered, self.gate = threading.Event(), threading.Event()

    def __call__(self, batch, wanted):
        if self.word is None or self.word in batch.forms:
            self.entered.set()
            assert self.gate.wait(30)
        if "poison" in batch.forms:  # stands for a fault of ours
            raise RuntimeError(" ".join(batch.forms))
        super().__call__(batch, wanted)


@contextmanager
def serving(nlp, port=0, **limits):
    with listen("127.0.0.1", port) as listener:
        limits = Limits(**limits)
        running = server(create_app(nlp, limits), limits.stall_seconds)
        url = address(listener)
        thread = threading.Thread(target=running.run, args=([listener],))
        thread.start()
        try:
            yield url
        finally:
            running.should_exit = True
            thread.join()
