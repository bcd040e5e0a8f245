"""Text files as blocks of whole lines in UTF-8, however they were saved."""

import codecs
import re
from collections.abc import Generator, Iterator
from typing import IO

from abduce.cases.content import Content
from abduce.errors import AbduceError
from abduce.runtime.decoding import encoding_of

MAX_LINE_BYTES = 2**24
SMALL_BLOCK = 2**16

_BYTE_ORDER_MARK = "\ufeff"  # Joining files leaves one in the middle too.
_LINE = re.compile(rb"[^\r\n]*(?:\r{0,2}\n|\r)|[^\r\n]+")


def blocks(content: Content, size: int = SMALL_BLOCK) -> Iterator[bytes]:
    """The text in a small piece, which is cheap to search for a header, then ones of about `size`.

    Empty lines at the end of the file, and no others, make a piece with nothing else in it.
    """
    rest = b""
    with content.open() as stream:
        for chunk in _as_utf8(stream, size):
            if end := _end_of_lines(chunk):
                yield rest + memoryview(chunk)[:end]
                rest = b""
            rest += chunk[end:]
            if len(rest) > MAX_LINE_BYTES:
                raise AbduceError(f"a line is longer than the limit of {MAX_LINE_BYTES:,} bytes")
    end = _end_of_lines(rest) if rest.endswith(b"\n") else 0
    yield from filter(None, (rest[:end], rest[end:]))


def lines_in(block: bytes) -> list[bytes]:
    """The lines with their endings, which may be those of any system."""
    return _LINE.findall(block) if b"\r\r\n" in block else block.splitlines(keepends=True)


def numbered_lines(content: Content) -> Generator[tuple[int, str]]:
    """Each line that is not empty, without padding, after its number."""
    lines = (line for block in blocks(content) for line in lines_in(block))
    for number, line in enumerate(lines, start=1):
        if text := line.decode().strip():
            yield number, text


def _end_of_lines(text: bytes) -> int:
    """Where the last line ends that is whole and not empty."""
    # A carriage return at the very end may yet be followed by its line feed.
    end = text.rfind(b"\n") + 1 or text.rfind(b"\r", 0, -2) + 1
    while end and text[end - 1] in b"\r\n":
        end -= 1
    ending = _LINE.match(text, end) if end else None
    return ending.end() if ending else 0


def _as_utf8(stream: IO[bytes], size: int) -> Iterator[bytes]:
    # ASCII is the same in all the narrow encodings, so the first other text is what tells.
    chunk = stream.read(min(size, SMALL_BLOCK))
    while chunk.isascii():
        if not chunk:
            return
        yield chunk
        chunk = stream.read(size)
    while not chunk[-1:].isascii() and (more := stream.read(4)):  # Finish the last character.
        chunk += more
    decoder = codecs.getincrementaldecoder(encoding_of(chunk))()
    try:
        while chunk:
            yield decoder.decode(chunk).replace(_BYTE_ORDER_MARK, "").encode()
            chunk = stream.read(size)
        decoder.decode(b"", final=True)
    except UnicodeError as error:
        raise AbduceError("the text changes its encoding midway; save it as UTF-8") from error
