"""What a list, a mailer or an employer adds to a message."""

import re

_NEXT_PART = (
    "next part|pr.xima parte|n.chster Teil|section suivante|parte successiva|volgend deel|n.sta del|neste del"
    "|n.ste del|nast.pna cz...|dal.. ..st|k.vetkez. r.sz|seuraava osa|sonraki b.l.m|part seg.ent"
    "|следующая часть|下一部分|次の部分|다음 부분"
)
# Mailman's notice of an attachment has one shape in every language: a sentence, fields, and a link.
_ATTACHMENT = re.compile(
    r"^(?:[> ]*-{5,} [^\n-]{1,30} -{5,}\n)?.{1,120}(?:\.\.\.|…|。) ?\n"
    r"(?:(?>[^:：\n]{1,20}[:：]|[> ]*[ \t]\S).*\n){0,8}?"
    r"[> ]*[^\s:]{1,12} *[:：][\s>]*<?http\S*/attachments/.*\n?",
    re.M,
)
_LIST_NOISE = re.compile(
    r"^[> \t]*\[\[alternative HTML version deleted\]\][ \t]*$"
    rf"|^[> ]*-{{5,}} (?i:{_NEXT_PART}) -{{5,}}$\n?"
    r"(?:.{1,80}\.\.\.\n(?:(?:[> ]*\w+ *: |[ \t]+\S|[> ]*<?http).*\n?)+|An? .{1,60} was scrubbed\.\.\.\n)?"
    r"|^[> \t]*(?:_{20,}|-- ?)[ \t]*\n(?:(?![> \t]*From:)[> \t]*[^>\s].*\n){0,3}?"
    r".*(?:mailing list(?: --|[ \t]*$)|/listinfo/|/mailman3?/|[Tt]o unsubscribe|because you are subscribed"
    r"|\+unsubscribe@|-(?:leave|unsubscribe)@).*(?:\n[> \t]*[^>\s].*){0,8}",
    re.M,
)
_NOTICE = re.compile(
    r"[<\[(]+(?:snip|SNIP)[>\])]+\s*|"
    r"\W*(?:(?:Sent from (?:my|Mail for|Outlook|Yahoo)|Get Outlook for) .{0,80}"
    r"|(?:Enviado (?:desde|de|do|con)|Envoy. (?:de|depuis)|Inviato da|Von meinem|Gesendet (?:von|mit)"
    r"|Verstuurd vanaf|Skickat fr.n|Sendt fra|Wys.ane z|Отправлено с|发自我的|從我的)"
    r".{0,30}(?:iPhone|iPad|Android|Samsung|BlackBerry|Windows|Outlook|[Ss]martphone|m.vil).{0,40}"
    r"|(?:iPhone|iPad)から送信|\[?(?:External Email|EXTERNAL EMAIL|CAUTION: This e-?mail)\b.{0,300})"
)
# A legal notice speaks of all three: this message, secrecy, and whom it is for.
_LEGAL_TERMS = [
    re.compile(terms)
    for terms in (
        r"confiden[tcz]|vertraulich|vertrouwelijk|riservat|privileg|poufn|конфиденц|機密|机密|保密",
        r"recipient|addressee|intended|destinat|adress?at|empf.nger|geadresseerde|адресат|получател|宛先"
        r"|收件人",
        r"(?:this|est[ea]|nesta|aquest|ce|diese|dit|quest[oa]|ta|presente?)\s+(?:e-?mail|mess?a|mensa"
        r"|corre[ou]"
        r"|courriel|nachricht|bericht|communica|comunica|transmi|wiadomo)|сообщени|письм|メール|邮件",
    )
]
_PARAGRAPH = re.compile(r"(?:^[^>\n].*\n?)+", re.M)
_SHORTEST_LEGAL_NOTICE = 120


def without_notices(text: str) -> list[str]:
    """The lines that are left."""
    text = _LIST_NOISE.sub("", _ATTACHMENT.sub("", text) if "/attachments/" in text else text)
    if _LEGAL_TERMS[0].search(text.lower()):
        text = _PARAGRAPH.sub(_unless_legal, text)
    return [line for line in text.split("\n") if line[:1] == ">" or not _NOTICE.fullmatch(line)]


def _unless_legal(paragraph: re.Match[str]) -> str:
    """A message's first paragraph is its sender's, and so is one that asks something."""
    text = paragraph[0]
    is_legal = (
        len(text.encode()) >= _SHORTEST_LEGAL_NOTICE
        and not re.search(r"\?(?:\s|$)|\bI\b", text)
        and all(terms.search(text.lower()) for terms in _LEGAL_TERMS)
        and paragraph.string[: paragraph.start()].strip()
    )
    return "" if is_legal else text
