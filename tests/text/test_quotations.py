import pytest
from hypothesis import given
from hypothesis import strategies as st

from threadwise.text.quotations import SIGNS_OF_QUOTING, without_quotations

FORMS = [
    '<aside class="quote" data-username="NAME" data-post="2"><div class="title">NAME:</div>'
    "<blockquote><p>SAID</p></blockquote></aside>",
    '<aside class="quote"><div class="title"><img> NAME:</div><blockquote>SAID</blockquote></aside>',
    '<blockquote data-quote="NAME" class="bbCodeBlock"><div>SAID</div></blockquote>',
    "<blockquote><div><cite>NAME wrote:</cite>SAID</div></blockquote>",
    '[quote="NAME, post:2, topic:5"]SAID[/quote]',
    "[quote=“NAME”]SAID [quote]deeper[/quote][/quote]",
    "[QUOTE=NAME;123]SAID[/QUOTE]",
    "[quote author=NAME link=topic=1.msg2 date=1]SAID[/quote]",
    "On Tue, 3 Mar 2020 at 10:15, NAME <a@example.org> wrote:\n> SAID\n> more\n",
    "Am 03.03.2020 um 10:15 schrieb NAME:\n\n> SAID\n",
    "NAME said:\n\n> SAID\n",
    "Well.\n\n> @NAME wrote:\n> SAID\n",
    "Cy wrote:\n> Before.\n> NAME wrote:\n>> SAID\n> After.\n",
]


def is_theirs(name):
    return name.removeprefix("@") == "Ann Lee"


@pytest.mark.parametrize("form", FORMS)
def test_theirs_goes_and_another_persons_stays(form):
    theirs, others = (form.replace("NAME", name) for name in ("Ann Lee", "Mary Ann Lee"))
    assert any(sign in theirs.lower() for sign in SIGNS_OF_QUOTING)
    cut = without_quotations(f"First.\n{theirs}\nLast.", is_theirs)
    assert "SAID" not in cut and "Ann" not in cut and cut.startswith("First.") and cut.endswith("Last.")
    assert ("After." in cut) == ("After." in form)
    assert without_quotations(others, is_theirs) == others


def test_theirs_within_another_persons_goes_alone():
    body = "[quote=Cy]So [quote=Ann Lee]SAID[/quote] it is[/quote] Yes."
    assert without_quotations(body, is_theirs) == "[quote=Cy]So  it is[/quote] Yes."


@given(st.lists(st.sampled_from([*FORMS, "[/quote]", "[quote]", "</aside>", "\n> ", "text"])).map("".join))
def test_nothing_changes_where_nobody_is_forgotten(body):
    assert without_quotations(body, is_theirs) == body
