"""A controller's queue and its pool of workers."""

import http.client
import logging
import threading
import time
import traceback
from collections.abc import Callable

from lab.kube_api import ApiError
from lab.watch import Key

_RETRY_SECONDS = 0.1


class WorkQueue:
    """Calls `reconcile(key)`, first come first served, and never twice at once for one key.

    `reconcile` returns the seconds until it wants another turn, or None. A failed API request is
    tried again. Any other exception is a bug in the lab, which close() raises.
    """

    def __init__(self, reconcile: Callable[[Key], float | None], workers: int = 1) -> None:
        self._reconcile = reconcile
        self._due: dict[Key, float] = {}
        self._active: set[Key] = set()
        self._changed = threading.Condition()
        self._closed = False
        self._bugs: list[str] = []
        self._workers = [threading.Thread(target=self._work, daemon=True) for _ in range(workers)]
        for worker in self._workers:
            worker.start()

    def add(self, key: Key, delay: float = 0) -> None:
        due = time.monotonic() + delay
        with self._changed:
            self._due[key] = min(due, self._due.get(key, due))
            self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        for worker in self._workers:
            worker.join()
        if self._bugs:
            raise RuntimeError(f"a lab controller failed:\n{self._bugs[0]}")

    def _next(self) -> Key | None:
        with self._changed:
            while not self._closed:
                free = [(due, key) for key, due in self._due.items() if key not in self._active]
                if not free:
                    self._changed.wait()
                    continue
                due, key = min(free)
                if (remaining := due - time.monotonic()) > 0:
                    self._changed.wait(remaining)
                    continue
                del self._due[key]
                self._active.add(key)
                return key
            return None

    def _work(self) -> None:
        while key := self._next():
            delay: float | None = None
            try:
                delay = self._reconcile(key)
            except (ApiError, OSError, http.client.HTTPException) as error:
                logging.warning("a lab controller will try %s again: %s", key, error)
                delay = _RETRY_SECONDS
            except Exception:
                self._bugs.append(traceback.format_exc())
            with self._changed:
                if delay is not None:
                    self.add(key, delay)
                self._active.remove(key)
                self._changed.notify_all()
