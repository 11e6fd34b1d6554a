"""The real service on a free loopback port, in a thread."""

import threading
from contextlib import contextmanager

from khichdi.web.app import Limits, create_app
from khichdi.web.server import address, listen, server


@contextmanager
def serving(nlp, **limits):
    with listen("127.0.0.1", 0) as listener:
        running = server(create_app(nlp, Limits(**limits)))
        url = address(listener)
        thread = threading.Thread(target=running.run, args=([listener],))
        thread.start()
        try:
            yield url
        finally:
            running.should_exit = True
            thread.join()
