"""The parts of Hermes' own objects that we use. They exist for the type checker alone."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import Protocol


class PluginContext(Protocol):
    def register_middleware(self, kind: str, callback: Callable[..., object], /) -> None: ...
    def register_hook(self, name: str, callback: Callable[..., object], /) -> None: ...
    def register_command(self, name: str, handler: Callable[..., str], summary: str, hint: str, /) -> None: ...
    def register_cli_command(
        self, name: str, summary: str, build: Callable[[ArgumentParser], None], run: Callable[[Namespace], None], /
    ) -> None: ...


class Platform(Protocol):
    value: str


class MessageSource(Protocol):
    platform: Platform
    chat_id: str
    chat_type: str
    thread_id: str | None
    user_id: str | None


class MessageEvent(Protocol):
    source: MessageSource


class Gateway(Protocol):
    config: object  # It is only handed back to Hermes.


Inbound = tuple[MessageSource, Gateway | None]
