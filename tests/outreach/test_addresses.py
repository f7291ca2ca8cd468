import pytest

from threadwise.errors import ThreadwiseError
from threadwise.outreach.addresses import checked, masked


@pytest.mark.parametrize(
    ("given", "stored", "shown"),
    [
        (" Ann.Lee+qa@Example.ORG\n", "Ann.Lee+qa@example.org", "A…@e….org"),
        ("mailto:ann@example.org", "ann@example.org", "a…@e….org"),
        ("discourse:", "discourse:", "discourse:"),
        ("Discourse: @ann.lee", "discourse:ann.lee", "discourse:a…"),
    ],
)
def test_mail_and_forum_addresses_may_come_from_anywhere(given, stored, shown):
    assert checked(given, local=False) == checked(given, local=True) == stored
    assert masked(stored) == shown


@pytest.mark.parametrize(
    ("given", "shown"), [("json://127.0.0.1:9/secret", "json://…"), ("whisper:secret", "whisper:s…")]
)
def test_other_addresses_are_set_locally(given, shown):
    assert masked(checked(given, local=True)) == shown
    with pytest.raises(ThreadwiseError, match="set on the server") as refusal:
        checked(given, local=False)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(
    "given",
    [
        "",
        "secret",
        "secret@example.org, other@example.org",
        "secret@example.org\nBcc: other@example.org",
        "secret@example.org?smtp=127.0.0.1",
        "secreté@example.org",
        "secret@[127.0.0.1]",
        "discourse:secret,staff",
        "discourse:secret@example.org",
        "nonesuch://secret",
        "secret" * 400 + "@example.org",
    ],
)
def test_what_is_not_one_address_is_refused_without_being_repeated(given, caplog):
    caplog.set_level(1)
    with pytest.raises(ThreadwiseError) as refusal:
        checked(given, local=True)
    assert "secret" not in str(refusal.value) + caplog.text
