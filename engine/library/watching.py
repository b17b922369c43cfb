"""Keeps listings up to date, reading only what is new."""

import time
from collections.abc import Iterator

from engine.library.listing import Listing
from engine.store.folder import Folder
from engine.store.home import Home, Identity

_LOOK_EVERY = 0.01  # seconds


def follow(folder: Folder) -> Iterator[Listing]:
    """Yield one model's listing many times a second, until its worker has gone."""
    listing = Listing.of(folder)
    yield listing
    while listing.status == "training":
        time.sleep(_LOOK_EVERY)
        listing = Listing.of(folder, listing)
        yield listing


def watch(home: Home) -> Iterator[list[Listing]]:
    """Yield all the models, oldest first, each time that it is asked."""
    known: dict[Identity, tuple[Folder, Listing]] = {}
    while True:
        earlier, known = known, {}
        for identity in home.identities():
            if identity in earlier:
                folder, listing = earlier[identity]
                known[identity] = folder, Listing.of(folder, listing)
            else:
                folder = Folder(home.models / identity.name)
                known[identity] = folder, Listing.of(folder)
        listings = [listing for _, listing in known.values()]
        yield sorted(listings, key=lambda listing: listing.created)
