"""Synthetic mail from outside English."""

import base64
import re
from datetime import UTC, datetime

import pytest

from tests.sources.mail.synthetic import message, threads_of
from threadwise.sources.mail import mail_source
from threadwise.sources.mail.quoting import tidy_body
from threadwise.sources.recognise import read_posts
from threadwise.text.markup import read_body

BO = "Bo Example <bo@example.org>"


def own_words(posts):
    return [read_body(body).text for body in posts["body"]]


@pytest.mark.parametrize(
    ("text", "encoding", "label"),
    [
        ("Wie ändere ich die Beiträge für größere Familien?", "latin-1", None),
        ("プリンタの設定方法を教えてください。", "euc-jp", None),
        ("プリンタの設定方法を教えてください。", "iso2022-jp", None),
        ("Jak zmienić hasło użytkownika?", "iso8859-2", "unknown-8bit"),
        ("Не печатает, что делать?", "cp1251", "us-ascii"),
        ("王喆請問這個問題怎麼解決？", "gbk", "gb2312"),
        ("①設定を開く", "cp932", "Shift_JIS"),
        ("똠방각하 설정 방법", "cp949", "euc-kr"),
        ("It costs “5 €”", "cp1252", "iso-8859-1"),
        ("ตั้งค่าเครื่องพิมพ์", "cp874", "windows-874"),
        ("איך מגדירים מדפסת", "iso8859-8", "iso-8859-8-i"),
        ("Größe ändern", "utf-8", "us-ascii"),
        ("Größe ändern", "utf-8", "iso-8859-1"),
    ],
)
def test_text_is_read_whatever_its_label_says(write, text, encoding, label):
    raw = text.encode(encoding)
    word = b"=?%s?B?%s?=" % ((label or encoding).encode(), base64.b64encode(raw))
    extra = f"Content-Type: text/plain; charset={label}\n" if label else ""
    mail = message("a", "RAW", sender="WORD <a@example.org>", body="RAW", extra=extra)
    posts = read_posts(write("a.mbox", mail.replace(b"RAW", raw).replace(b"WORD", word)))
    assert posts.select("title", "body", "author_name").row(0) == (text, text, text)


def test_circled_digits_in_japanese_mail(write):
    assert read_posts(write("a.mbox", message("a", "A", body="\x1b$B-!@_Dj\x1b(B")))["body"][0] == "①設定"


def test_ids_do_not_depend_on_how_text_is_decoded(write):
    mail = message("a", "A", sender="JOSE via Help <help@example.org>").replace(b"JOSE", b"Jos\xe9")
    posts = read_posts(write("a.mbox", re.sub(rb"Message-ID.*\n", b"", mail)))
    assert posts.select("id", "author", "author_name").row(0) == (
        "a76bc9ccda3bd5f6",
        "7ff6c84d56d19a07",
        "José",
    )


@pytest.mark.parametrize(
    "prefix", ["答复:", "回覆：", "Ответ:", "RES:", "R:", "VS:", "Ynt:", "ΑΠ:", "회신:", "Re(2):"]
)
def test_reply_prefixes(write, prefix):
    mail = message("question", "打印机") + message("reply", f"{prefix} 打印机", sender=BO, day=1)
    assert threads_of(read_posts(write("a.mbox", mail)))["reply"] == "question"


def test_a_question_about_r_keeps_its_title(write):
    assert read_posts(write("a.mbox", message("a", "R: how to plot")))["title"][0] == "R: how to plot"


@pytest.mark.parametrize("at", ["en", "em", "à", "bei", "на", "[at]"])
def test_an_address_is_no_name_in_any_language(write, at):
    sender = f"bo {at} example.org (bo {at} example.org)"
    assert read_posts(write("a.mbox", message("a", "A", sender=sender)))["author_name"][0] is None


@pytest.mark.parametrize(
    "below",
    [
        "Bo さんは書きました:\n＞ Theirs.",
        "2021年3月1日(月) 10:00 Bo <bo@example.org>:\n> Theirs.",
        "2021년 3월 1일 (월) 오전 10:00, Bo님이 작성:\n> Theirs.",
        "Bo <bo@example.org> 於 2021年3月1日 週一 上午10:00寫道：\n\nTheirs.",
        "пн, 1 мар. 2021 г. в 10:00, Bo <bo@example.org>:\n\n> Theirs.",
        "01.03.2021 10:00, Bo пишет:\n> Theirs.",
        "1 Mar 2021 Pzt 10:00 tarihinde Bo şunu yazdı:\n> Theirs.",
        "Bo ezt írta (időpont: 2021. márc. 1., H, 10:00):\n> Theirs.",
        "2015-03-02 10:00 GMT+01:00 Bo <bo en example.org>:\n\n> Theirs.",
        "El 2 de marzo de 2015, 22:51, Bo <bo en example.org>\nescribió:\n\nTheirs.",
        "差出人: Bo\n送信日時: 2021年3月1日\n宛先: help\n件名: 印刷\n\nTheirs.",
        "보낸 사람: Bo\n보낸 날짜: 2021\n받는 사람: help\n제목: 인쇄\n\nTheirs.",
        "-------- Исходное сообщение --------\nTheirs.",
        "> Theirs.\n------------ próxima parte ------------\nSe ha borrado un adjunto en formato HTML...\n"
        "URL: <https://example.org/attachments/b/attachment.html>",
        "> Theirs.\n-------------- nächster Teil --------------\nEin Dateianhang wurde abgetrennt...\n"
        "Dateiname   : a.png\nDateigröße  : 1 bytes\nURL         : <https://example.org/attachments/a.png>",
        "> Theirs.\n\nHTMLの添付ファイルを保管しました...\nURL: https://example.org/attachments/a.html",
        "Enviado desde mi iPhone\n\n> Theirs.",
        "> Theirs.\n\nDiese E-Mail enthält vertrauliche Informationen. Wenn Sie nicht der richtige\n"
        "Adressat sind, informieren Sie bitte sofort den Absender.",
    ],
    ids=lambda below: "",
)
def test_only_the_senders_words_are_theirs(below):
    body = read_body(tidy_body(f"Mine.\n\n{below}\n"))
    assert (body.text, body.links, body.quotes) == ("Mine.", [], ["Theirs."])


def test_a_signature_with_no_mark_is_set_apart_but_an_answer_given_twice_is_not(write):
    answer = "Hola.\n\nMira esto:\n\nlibrary(mapas)\nmapa(datos)\ndibuja()\n\nGracias"
    motto = "\n\nTécnico en quesos\nGranja Ejemplo\nVilla Ejemplo"
    mail = [message(n, f"Tema {n}", sender=BO, body=f"{answer}\n\nBo Example{motto}") for n in range(2)]
    mail += [
        message(n, f"Tema {n}", sender="cy@example.org", body=f"Hola.\n\n{'x' * n}{motto}") for n in (3, 4, 5)
    ]
    posts = read_posts(write("a.mbox", b"".join(mail)))
    assert own_words(posts) == [answer, answer, "Hola.\n\nxxx", "Hola.\n\nxxxx", "Hola.\n\nxxxxx"]
    assert all(body.endswith(motto.strip()) for body in posts["body"])


@pytest.mark.parametrize("separator", ["From ", "From - ", "From bo", "From bo lun. mars  1 10:00:00 2021"])
def test_a_separator_needs_no_date_where_headers_follow(write, separator):
    mail = message("a", "A", body="a\n\nFrom \nhere on") + message("b", "Re: A", "a") + message("c", "C")
    clean = read_posts(write("clean.mbox", mail))
    assert read_posts(write("a.mbox", re.sub(rb"From someone.*", separator.encode(), mail))).equals(clean)
    assert clean.height == 3


def test_single_messages_form_threads_in_a_folder_or_given_together(write, imported):
    mail = (
        message("a", "Large files"),
        message("b", "Re: Large files", day=1),
        message("c", "Re: Large files", "b", day=2),
    )
    files = [write(f"cur/{n}.host", raw.partition(b"\n")[2]) for n, raw in enumerate(mail)]
    assert threads_of(imported(*files)) == dict.fromkeys("abc", "a")
    [batch] = mail_source(files[0].parent).batches(None)
    assert threads_of(batch.posts) == dict.fromkeys("abc", "a")
    assert batch.posts["reply_to"].to_list() == [None, None, batch.posts["id"][1]]


@pytest.mark.parametrize(
    "date", ["Mo, 4 Mär 2024 11:00:00 +0100", "lun., 4 mars 2024 10:00", "2024-03-04 10:00Z"]
)
def test_localised_dates(write, date):
    mail = re.sub(rb"Date: .*", b"Date: " + date.encode(), message("a", "A"))
    assert read_posts(write("a.mbox", mail))["created"][0] == datetime(2024, 3, 4, 10, tzinfo=UTC)


def test_a_real_spanish_archive(data):
    posts = read_posts(data / "mail-es")
    assert posts.height == 684
    assert posts["body"].str.contains("\ufffd|Ã[¡-¿]").mean() < 0.01
    assert not posts["author_name"].str.contains(r"@| en \S+\.").any()
    assert not re.findall(
        r"(?m)escribió:$|^Asunto:|scrubbed|Se ha borrado|próxima parte", "\n".join(own_words(posts))
    )
