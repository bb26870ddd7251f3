"""Opening the store for a command. They use it directly, so they work whether or not the service is running."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from forwarder.settings import ConfigFile, read_config
from forwarder.store import Store, StoreError, open_store
from forwarder.yamlfile import UsageError


@contextmanager
def opened(config: Path | None, *sections: str) -> Iterator[tuple[Store, ConfigFile]]:
    """Of the configuration, only `store` and these sections are read, so no other secret has to be at hand."""
    source = read_config(config, only=["store", *sections])
    with open_store(source.config.store, create=False) as store:
        try:
            yield store, source
        except StoreError as error:
            raise UsageError(f"The store at {store.name} cannot be used: {error}.") from None
