"""A Bulkhead plugin in Python: SortLines sorts a file through a write effect."""

import codecs
import hashlib
import json
import os
import sys
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc

import plugin_pb2 as pb
import plugin_pb2_grpc as rpc

CHUNK_BYTES = 1 << 20
MAX_FILE_BYTES = 64 << 20
CALLS_AT_ONCE = 16

SCHEMA = {
    "type": "object",
    "properties": {
        "file_path": {"type": "string"},
        "unique": {"type": "boolean", "description": "drop repeated lines"},
    },
    "required": ["file_path"],
}

DECLARATION = pb.Declaration(
    name="sort",
    version="1.0.0",
    description="sorts the lines of files",
    permissions=["read", "write"],
    tools=[
        pb.Tool(
            name="SortLines",
            description="Sort the lines of a file, in place.",
            schema_json=json.dumps(SCHEMA),
            subject="file_path",
        )
    ],
)

Incoming = Iterator[pb.HostMessage]


class ToolError(Exception):
    """A failure whose text is for the model."""


def request(
    effect: pb.Effect, payload: bytes, incoming: Incoming
) -> Generator[pb.PluginMessage, None, None]:
    """Ask the host for an effect whose reply holds nothing, and wait for it."""
    for start in range(0, len(payload), CHUNK_BYTES):
        data = payload[start : start + CHUNK_BYTES]
        yield pb.PluginMessage(chunk=pb.Chunk(id=effect.id, data=data))
    yield pb.PluginMessage(effect=effect)
    for message in incoming:
        if message.HasField("reply") and message.reply.id == effect.id:
            if message.reply.error:
                raise ToolError(message.reply.error)
            return
    raise ToolError("the call was cancelled")


def sorted_lines(content: bytes, *, unique: bool) -> bytes:
    """Sort as bytes, which keeps the encoding, the BOM and the kind of line end."""
    if b"\0" in content:
        raise ToolError("the file is binary or UTF-16, so it was left alone")
    mark = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
    lines = content.removeprefix(mark).splitlines()
    end = b"\r\n" if b"\r\n" in content else b"\n"
    last = end if content.endswith(b"\n") else b""
    return mark + end.join(sorted(set(lines) if unique else lines)) + last


def sort_lines(
    invocation: pb.Invocation, incoming: Incoming
) -> Generator[pb.PluginMessage, None, str]:
    """Run SortLines. The jail lets it read the workspace; the host writes."""
    arguments = json.loads(invocation.tool.arguments_json)
    name: str = arguments["file_path"]
    path = Path(invocation.scope.workspace, name)
    if not path.is_file() or path.stat().st_size > MAX_FILE_BYTES:
        raise ToolError(f"{name} is not a file of at most {MAX_FILE_BYTES >> 20} MiB")
    before = path.read_bytes()
    after = sorted_lines(before, unique=arguments.get("unique", False))
    if after == before:
        return f"{name} is sorted already."
    write = pb.Write(path=name, expect=hashlib.sha256(before).digest())
    yield from request(pb.Effect(id=1, write=write), after, incoming)
    return f"Sorted {name}."


class Plugin(rpc.PluginServicer):
    """The one service that the host calls."""

    def Describe(
        self, request: pb.DescribeRequest, context: grpc.ServicerContext
    ) -> pb.Declaration:
        """Say what the plugin offers and needs."""
        return DECLARATION

    def Call(
        self, request_iterator: Incoming, context: grpc.ServicerContext
    ) -> Iterator[pb.PluginMessage]:
        """Carry one call, from its invocation to its result."""
        invocation = next(request_iterator).invocation
        if invocation.tool.name != "SortLines":
            result = pb.Result(text="plugin sort has only SortLines", failed=True)
        else:
            try:
                text = yield from sort_lines(invocation, request_iterator)
                result = pb.Result(text=text)
            except (ToolError, OSError, ValueError) as error:
                result = pb.Result(text=str(error), failed=True)
        yield pb.PluginMessage(result=result)


def main() -> None:
    """Listen, print the handshake, and serve until the host ends the process."""
    if os.environ.get("BULKHEAD_PLUGIN") != "tools":
        sys.exit("This is a plugin. Install it with `bulkhead plugin install`.")
    socket = Path(os.environ["PLUGIN_UNIX_SOCKET_DIR"], "plugin.sock")
    server = grpc.server(ThreadPoolExecutor(CALLS_AT_ONCE))
    rpc.add_PluginServicer_to_server(Plugin(), server)
    server.add_insecure_port(f"unix:{socket}")
    server.start()
    print(f"1|1|unix|{socket}|grpc", flush=True)
    server.wait_for_termination()
