"""Making the namespaces of one API server pass for separate clusters."""

import contextlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from threading import Event

from lab.kube_api import Api, ApiError, Object

_SYNC_OBJECTS = (
    "/apis/kustomize.toolkit.fluxcd.io/v1/{}kustomizations",
    "/apis/source.toolkit.fluxcd.io/v1/{}gitrepositories",
)


@contextlib.contextmanager
def sync_objects_set_aside(api: Api) -> Iterator[None]:
    """Takes away each root Kustomization and source once it is finished, until the block ends.

    The prune guard builds every Kustomization in its cluster. In a fleet those are a member's own,
    but on one API server they would be those of all the members before it too.
    """
    taken: list[tuple[str, Object]] = []
    ended = Event()

    def take() -> None:
        while not ended.wait(0.1):
            for path in _SYNC_OBJECTS:
                with contextlib.suppress(ApiError):  # the kind is not served yet
                    for found in filter(_is_handed_over, api.call("GET", path.format(""))["items"]):
                        metadata = found["metadata"]
                        collection = path.format(f"namespaces/{metadata['namespace']}/")
                        api.call("DELETE", f"{collection}/{metadata['name']}")
                        taken.append((collection, found))

    with ThreadPoolExecutor(1) as pool:
        taking = pool.submit(take)
        try:
            yield
        finally:
            ended.set()
        taking.result()
    for collection, found in taken:
        del found["metadata"]["resourceVersion"]
        api.call("POST", collection, found)


def _is_handed_over(found: Object) -> bool:
    """That is the provider's last write to it."""
    owners = found["metadata"].get("managedFields", [])
    return any(owner["manager"] == "kustomize-controller" for owner in owners)
