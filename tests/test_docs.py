"""Every example in the manual runs: a page's blocks in order, in one empty folder."""

import doctest
import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))
    if BLOCK.search(page.read_text(encoding="utf-8"))
]


@pytest.mark.filterwarnings("ignore::abduce.AbduceWarning")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, run, capsys):
    names = {}
    for language, source in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "console":
            capsys.readouterr()
            check_commands(source, run)
        elif ">>>" in source:
            examples = doctest.DocTestParser().get_doctest(source, names, page.name, str(page), 0)
            runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
            assert not runner.run(examples, clear_globs=False).failed
            names = examples.globs
        else:
            exec(source, names)


def check_commands(source, run):
    """Each command succeeds and prints what stands below it, where ... stands for anything."""
    for example in re.split(r"^\$ ", source.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
        command, _, shown = example.partition("\n")
        program, *arguments = shlex.split(command, comments=True)
        assert program == "abduce"
        outcome = run(*arguments)
        assert outcome.status == (2 if shown.startswith("error:") else 0), outcome.err
        if shown.strip():
            flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
            printed = outcome.err + outcome.out
            assert doctest.OutputChecker().check_output(shown, printed, flags), printed
