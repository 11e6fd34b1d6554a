"""Grouping a stream into batches of bounded size."""

import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import Generic, TypeVar

T = TypeVar("T")

# Bounds a batch of empty or tiny items.
MAX_ITEMS = 4096
# How long an item that has come waits for others.
_PATIENCE_SECONDS = 0.03


def batched(items: Iterable[T], size: Callable[[T], int], limit: int) -> Iterator[list[T]]:
    """Yield lists whose sizes just reach `limit`. If `items` fails, what came before is yielded first."""
    batch: list[T] = []
    total = 0
    try:
        for item in items:
            batch.append(item)
            total += size(item)
            if total >= limit or len(batch) == MAX_ITEMS:
                yield batch
                batch, total = [], 0
    except Exception:
        if batch:
            yield batch
        raise
    if batch:
        yield batch


def batched_live(items: Iterable[T], size: Callable[[T], int], limit: int) -> Generator[list[T], None, None]:
    """As `batched`, for items that may be slow to come: none is held back for more than a moment.

    An empty batch says that the items have paused.
    """
    inbox = _Inbox(size, limit)
    threading.Thread(target=inbox.fill, args=(items,), daemon=True).start()
    try:
        while (batch := inbox.take()) is not None:
            yield batch
            if not batch:
                inbox.wait_for_an_item()
    finally:
        inbox.close()


class _Inbox(Generic[T]):
    """One batch, which a thread fills while the last is being worked on."""

    def __init__(self, size: Callable[[T], int], limit: int) -> None:
        self._size = size
        self._limit = limit
        self._changed = threading.Condition()
        self._batch: list[T] = []
        self._total = 0
        self._closed = False
        self._error: Exception | None = None

    def fill(self, items: Iterable[T]) -> None:
        try:
            for item in items:
                with self._changed:
                    self._changed.wait_for(lambda: self._closed or not self._is_full())
                    if self._closed:
                        return
                    self._batch.append(item)
                    self._total += self._size(item)
                    if len(self._batch) == 1 or self._is_full():
                        self._changed.notify_all()
        except Exception as error:
            self._error = error
        finally:
            self.close()

    def take(self) -> list[T] | None:
        """What has come; None at the end."""
        with self._changed:
            self._changed.wait_for(lambda: self._closed or self._is_full(), _PATIENCE_SECONDS)
            if self._closed and not self._batch:
                if self._error:
                    raise self._error
                return None
            batch, self._batch, self._total = self._batch, [], 0
            self._changed.notify_all()
            return batch

    def wait_for_an_item(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._closed or self._batch)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def _is_full(self) -> bool:
        return self._total >= self._limit or len(self._batch) == MAX_ITEMS
