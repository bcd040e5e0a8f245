"""The tokenizer that the brace-style formats share: BIF, DSC, NET and DNE.

It reads the words that give a file its structure one at a time, and hands over tables as raw
text, so that their numbers can be parsed in bulk.
"""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager

from abduce.errors import AbduceError, located
from abduce.formats import limits

_MARKS = "{}()[],;|=:"
_WORD = rf'[^\s"{re.escape(_MARKS)}]+'
# Other attributes leave the probabilities alone, so a writer that repeats them does no harm.
_DECISIVE = {"kind", "type", "states", "levels", "parents", "data", "probs", "functable"}
_RUN_ON = re.compile(r'(?:"[^"]*+"|\([^()]*+\)|[\w.+-]++)\s*+(\w++)\s*+[=:]')
_ESCAPE = re.compile(r"\\(\n\s*|.)")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", '"': '"', "\\": "\\", "|": ""}
_ESCAPES = str.maketrans({char: f"\\{code}" for code, char in _ESCAPED.items() if char})


class Syntax:
    """How a format spells comments and strings."""

    def __init__(self, *comment_marks: str, escapes: bool = True) -> None:
        self._comment_marks = comment_marks
        self._escapes = escapes
        # The closing quote is optional so that no scan fails and starts again, in quadratic time.
        string = r'"(?:[^"\\]++|\\[\s\S])*+"?' if escapes else r'"[^"\n]*+"?'
        comments = [
            r"/\*[\s\S]*?(?:\*/|\Z)" if mark == "/*" else rf"{mark}(?<!\w://)[^\n]*"  # Not a URL.
            for mark in comment_marks
        ]
        self._string_or_comment = re.compile("|".join([string, *comments]))
        self._item = re.compile(rf'{string}|[^\s,"]+')
        self.token = re.compile(rf"\s*+({_WORD}|{string}|.|)")
        self.stretch = re.compile(rf'(?:[^{{}};"]++|{string})*+')

    def without_comments(self, text: str) -> str:
        """The text with each comment blanked, and each line where it was."""
        if not any(mark[0] in text and mark in text for mark in self._comment_marks):
            return text
        return self._string_or_comment.sub(_unless_comment, text)

    def statements(self, text: str) -> list[str]:
        """What stands between the semicolons that are outside strings."""
        if '"' not in text:
            return text.split(";")
        return [statement for statement in self.stretch.findall(text) if statement]

    def items(self, text: str) -> list[str]:
        """The words and strings of a list, with or without commas between them."""
        return [self.unquoted(item) for item in self._item.findall(text)]

    def unquoted(self, text: str) -> str:
        """What a word or a string stands for."""
        text = text.strip()
        if len(text) < 2 or text[0] != '"' or text[-1] != '"':
            return text
        return _ESCAPE.sub(_unescaped, text[1:-1]) if self._escapes else text[1:-1]

    def quoted(self, text: str) -> str:
        """The string that stands for `text`."""
        return f'"{text.translate(_ESCAPES) if self._escapes else text}"'


class Scanner:
    """A position in a file. As a `str`, it is the line of the last token taken."""

    def __init__(self, text: str, syntax: Syntax) -> None:
        self._text = syntax.without_comments(text)
        self._syntax = syntax
        self._position = 0
        self._token_start = 0
        self._counted_to = 0
        self._line = 1

    def __str__(self) -> str:
        return f"line {self.line}"

    def naming_lines(self) -> AbstractContextManager[None]:
        """Put the line that the scanner has reached in front of any error raised inside."""
        return located(self)

    @property
    def line(self) -> int:
        self._line += self._text.count("\n", self._counted_to, self._token_start)
        self._counted_to = self._token_start
        return self._line

    def peek(self) -> str:
        """The next word, string or mark. At the end of the file it is empty."""
        return self._match(self._syntax.token)[1]

    def take(self) -> str:
        """Like `peek`, and moves past it."""
        match = self._match(self._syntax.token)
        self._token_start, self._position = match.span(1)
        return match[1]

    def accept(self, *tokens: str) -> bool:
        """Take the next token if it is one of these."""
        found = self.peek() in tokens
        if found:
            self.take()
        return found

    def expect(self, *tokens: str) -> str:
        """Take the next token, which must be one of these but for its case."""
        token = self.take()
        if token.lower() not in tokens:
            raise unexpected(token, " or ".join(map(repr, tokens)))
        return token.lower()

    def name(self) -> str:
        """Take a word or a string."""
        token = self.take()
        if token in _MARKS:
            raise unexpected(token, "a name")
        return self._syntax.unquoted(token)

    def heading(self) -> str:
        """Take the raw text before a block, and the brace that opens it."""
        start = self._position
        if (mark := self._next_mark()) != "{":
            raise unexpected(mark, "'{'")
        return self._text[start : self._position - 1]

    def block(self) -> str:
        """Take the raw text of a block that was just opened, and the brace that closes it."""
        start = self._position
        end = self._text.find("}", start)
        body = self._text[start:end]
        if end >= 0 and '"' not in body and "{" not in body:
            self._position = end + 1  # Most tables end here, and `find` is the fastest scan.
            return body
        depth = 1
        while depth:
            mark = self._next_mark()
            if not mark:
                raise AbduceError("this block is never closed; a '}' or a '\"' is missing")
            depth += {"{": 1, "}": -1, ";": 0}[mark]
            if depth > limits.MAX_DEPTH:
                raise AbduceError(limits.TOO_DEEP)
        return self._text[start : self._position - 1]

    def value(self) -> str:
        """Take the raw text up to the end of a statement, with any blocks in it."""
        start = self._position
        while (mark := self._next_mark()) == "{":
            self.block()
        if not mark:
            raise unexpected(mark, "';'")
        text = self._text[start : self._position - 1].strip()
        if mark == "}":  # A block's last statement may do without its semicolon.
            self._position -= 1
        return text

    def entries(self) -> Iterator[str]:
        """The first word of each statement of the open block. The caller takes the rest."""
        while (token := self.take()) != "}":
            if token == ";":
                continue
            if token in _MARKS:
                raise unexpected(token, "a statement or '}'")
            yield token

    def attributes(self, *signs: str) -> dict[str, str]:
        """The raw value of each `key = value;` of the open block."""
        found: dict[str, str] = {}
        for key in self.entries():
            self.expect(*signs)
            record(found, key, self.value())
        return found

    def _next_mark(self) -> str:
        """Move past the next brace or semicolon that is outside strings."""
        end = self._match(self._syntax.stretch).end()
        self._position = end + 1
        return self._text[end : end + 1]

    def _match(self, pattern: re.Pattern[str]) -> re.Match[str]:
        match = pattern.match(self._text, self._position)
        assert match is not None  # Both patterns match the empty text.
        return match


def unexpected(token: str, expected: str) -> AbduceError:
    """The error for a token that does not belong where it stands."""
    found = repr(token[:40]) if token else "the end of the file"
    return AbduceError(f"expected {expected}, but found {found}")


def record(attributes: dict[str, str], key: str, value: str) -> None:
    """Keep an attribute, unless it runs on into the next or contradicts an earlier one."""
    if run_on := _RUN_ON.match(value):
        raise AbduceError(f"a ';' is missing between {key} and {run_on[1]}")
    if attributes.setdefault(key, value) != value and key in _DECISIVE:
        raise AbduceError(f"{key} is given twice")


def inside(text: str, brackets: str = "()") -> str:
    """What stands in a pair of brackets that encloses `text`."""
    text = text.strip()
    if text[:1] + text[-1:] != brackets:
        raise unexpected(text or ";", f"a list in {brackets[0]} {brackets[1]}")
    return text[1:-1]


def _unless_comment(match: re.Match[str]) -> str:
    text = match[0]
    if text[0] == '"':
        return text
    if text.startswith("/*") and not text.endswith("*/", 2):
        line = match.string.count("\n", 0, match.start()) + 1
        raise AbduceError(f"line {line}: this comment is never closed with */")
    return "\n" * text.count("\n") or " "


def _unescaped(match: re.Match[str]) -> str:
    """A backslash before a line end joins two lines. Before an unknown letter, it is itself."""
    return "" if match[1][0] == "\n" else _ESCAPED.get(match[1], match[0])
