"""The protocol's life cycle, and the errors for which pygls would leave a request unanswered."""

import os
import sys
import threading
import time
from contextlib import suppress
from enum import Enum, EnumMeta
from typing import Any

from lsprotocol import types
from pygls.exceptions import (
    JsonRpcException,
    JsonRpcInvalidParams,
    JsonRpcInvalidRequest,
    JsonRpcServerNotInitialized,
)
from pygls.protocol import JsonRPCRequestMessage, LanguageServerProtocol, default_converter

_MALFORMED = object()
_PARENT_PAUSE = 1.0
"""Seconds between two looks at the client's process."""


def converter() -> Any:
    """A client may know more values of an enumeration than we do, which must be no error."""

    def member(value: Any, kind: type[Enum]) -> Any:
        return next((each for each in kind if each.value == value), value)

    made = default_converter()  # type: ignore[no-untyped-call]
    for kind in vars(types).values():
        if isinstance(kind, EnumMeta):
            made.register_structure_hook(kind, member)
    return made


class Protocol(LanguageServerProtocol):
    @property
    def exit_code(self) -> int:
        return 0 if self._shutdown else 1

    def structure_message(self, data: dict[str, Any]) -> Any:
        """pygls calls this for every object in a message, even one in a notebook's metadata."""
        return data

    def _structured(self, data: dict[str, Any]) -> Any:
        is_call = "jsonrpc" in data and "method" in data
        if is_call and self.get_message_type(str(data["method"])) is None:
            data = {**data, "params": None}
        try:
            return super().structure_message(data)
        except JsonRpcException:
            if not (is_call and "id" in data):
                raise
            return JsonRPCRequestMessage(data["id"], data["method"], self.VERSION, _MALFORMED)

    def handle_message(self, message: Any) -> None:
        if isinstance(message, dict):
            message = self._structured(message)
        if not hasattr(message, "jsonrpc"):
            self.refuse(
                message.get("id") if isinstance(message, dict) else None, JsonRpcInvalidRequest()
            )
        elif (error := self._objection(message)) is None:
            super().handle_message(message)
        elif hasattr(message, "id"):
            self.refuse(message.id, error)

    def refuse(self, request: int | str | None, error: JsonRpcException) -> None:
        self._send_data(
            {"jsonrpc": self.VERSION, "id": request, "error": error.to_response_error()}
        )

    def _objection(self, message: Any) -> JsonRpcException | None:
        method = getattr(message, "method", None)
        if method in (None, types.EXIT):
            return None
        if self._shutdown:
            return JsonRpcInvalidRequest("the server is shut down")
        if self._workspace is None and method != types.INITIALIZE:
            return JsonRpcServerNotInitialized()
        if self._workspace is not None and method == types.INITIALIZE:
            return JsonRpcInvalidRequest("the server is initialized already")
        if message.params is _MALFORMED:
            return JsonRpcInvalidParams(f"the parameters of {method} are not valid")
        return None


def end_with(process: int) -> None:
    """A client may die while another process holds our input open."""

    def watch() -> None:
        while _is_alive(process):
            time.sleep(_PARENT_PAUSE)
        # No orderly exit can interrupt the thread that reads the input.
        os._exit(1)

    # From inside a container, the client's process cannot be seen.
    if process > 0 and _is_alive(process):
        threading.Thread(target=watch, daemon=True).start()


def _is_alive(process: int) -> bool:
    with suppress(OSError):
        if sys.platform == "win32":
            import _winapi

            handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, process)
            state = _winapi.WaitForSingleObject(handle, 0)
            _winapi.CloseHandle(handle)
            return state == _winapi.WAIT_TIMEOUT
        os.kill(process, 0)
        return True
    return False
