"""What a command says while it works."""

import math
import re
import time

import pytest

from formalx.core import progress
from formalx.tasks import answer


def test_a_step_that_has_no_words_of_its_own_is_still_announced(cli, monkeypatch):
    monkeypatch.setattr(progress, "_PAUSE", 0.01)
    monkeypatch.setattr(answer, "describe", lambda _: time.sleep(0.3))
    run = cli("primes", "--formula", "a | b")
    first, *later = run.err.splitlines()
    assert re.fullmatch(r"Still working after \d+ s\. --timeout SECONDS would stop it.*", first)
    assert later and not any("--timeout" in line for line in later)


@pytest.mark.parametrize(("limit", "warned"), [(None, True), (30_000, False)])
def test_a_list_of_gigabytes_says_so_at_its_start(cli, write, monkeypatch, limit, warned):
    """Its 40 choose 20 sets have 20 names each."""

    def interrupted(found, *arguments, real=answer.search):
        for piece in real(found, *arguments):
            yield piece
            if found.found > 40_000:
                raise KeyboardInterrupt

    monkeypatch.setattr(answer, "search", interrupted)
    vote = write("vote.txt", f"[20; {', '.join('1' * 40)}]")
    run = cli("primes", vote, "-o", "list.txt", *["--limit", limit] * bool(limit))
    said = re.findall(r"the list has at least ([\d,]+) sets; .* GB", run.err)
    assert [0.5 < int(count.replace(",", "")) / math.comb(40, 20) <= 1 for count in said] == [True] * warned
