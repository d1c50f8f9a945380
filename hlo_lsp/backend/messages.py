"""What the two processes send each other: a line of JSON, and then any number of byte strings."""

import json
from collections.abc import Sequence
from typing import IO, Any, NamedTuple

RESULT = -1  # In the reply to a run, it stands for the result among the numbers of the probes.


class Message(NamedTuple):
    fields: dict[str, Any]
    blobs: Sequence[bytes] = ()


def send(pipe: IO[bytes], message: Message) -> None:
    pipe.write(json.dumps([message.fields, [len(blob) for blob in message.blobs]]).encode() + b"\n")
    pipe.writelines(message.blobs)
    pipe.flush()


def receive(pipe: IO[bytes]) -> Message:
    """Raises `EOFError` if the other process is gone."""
    line = pipe.readline()
    if not line.endswith(b"\n"):
        raise EOFError
    fields, sizes = json.loads(line)
    blobs = [pipe.read(size) for size in sizes]
    if [len(blob) for blob in blobs] != sizes:
        raise EOFError
    return Message(fields, blobs)
