"""From a path to bytes and text, and back, through gzip where it applies."""

import gzip
import zlib
from pathlib import Path
from typing import BinaryIO

from abduce.errors import AbduceError
from abduce.formats import limits
from abduce.runtime.decoding import encoding_of
from abduce.runtime.files import PathLike, replacing

_GZIP_MARK = b"\x1f\x8b"
_CHUNK = 2**24


def read_bytes(path: PathLike) -> bytes:
    """A file's content. Its first bytes say whether it is gzipped, as names get out of step."""
    with Path(path).open("rb") as stream:
        if not stream.peek().startswith(_GZIP_MARK):
            return _within_limit(stream)
        try:
            return _within_limit(gzip.GzipFile(fileobj=stream))
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise AbduceError(f"the gzipped file is damaged or cut short ({error})") from None


def text_of(data: bytes) -> str:
    """The text that the bytes spell, with plain line ends."""
    text = data.decode("ascii" if data.isascii() else encoding_of(data)).removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def write_text(path: PathLike, text: str) -> None:
    """Write UTF-8, whole or not at all. The same text always gives the same bytes."""
    try:
        data = text.encode()
    except UnicodeEncodeError as error:
        raise AbduceError(f"{text[error.start]!r} is not a character that a file holds") from None
    if Path(path).suffix.lower() == ".gz":
        data = gzip.compress(data, compresslevel=6, mtime=0)
    with replacing(path) as stream:
        stream.write(data)


def _within_limit(stream: BinaryIO | gzip.GzipFile) -> bytes:
    chunks, size = [], 0
    while chunk := stream.read(_CHUNK):
        size += len(chunk)
        limits.require_within(limits.MAX_BYTES, size, "bytes")
        chunks.append(chunk)
    return b"".join(chunks)
