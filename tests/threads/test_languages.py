from pathlib import Path

import polars as pl
import pytest

from tests.threads.synthetic import ADVICE, QUESTION, statuses
from threadwise.posts import conform, in_threads
from threadwise.sources.recognise import read_posts
from threadwise.threads.model import StatusModel
from threadwise.threads.turns import judge_turns, latest

# A question, advice, "Thanks, I tried it and it still fails", and "me too".
THREADS = {
    "de": (
        "Mein Scanner wird nicht gefunden.",
        "Installiere den neuen Treiber und starte dann neu.",
        "Danke, ich habe es versucht, aber es geht immer noch nicht.",
        "Ich habe leider das gleiche Problem seit dem Update.",
    ),
    "fr": (
        "Mon scanner est introuvable.",
        "Installe le nouveau pilote, puis redémarre la machine.",
        "Merci, j'ai essayé mais ça échoue toujours.",
        "J'ai le même problème depuis la mise à jour.",
    ),
    "ru": (
        "Сканер не определяется.",
        "Установите новый драйвер и перезагрузитесь.",
        "Спасибо, попробовал, но не помогло.",
        "У меня та же проблема после обновления.",
    ),
    "ja": (
        "スキャナーが見つかりません。",
        "新しいドライバーを入れて再起動してください。",
        "ありがとうございます。試しましたが、まだ失敗します。",
        "私も同じ症状で困っています。",
    ),
    "ko": (
        "스캐너를 찾을 수 없습니다.",
        "새 드라이버를 설치하고 다시 시작하세요.",
        "감사합니다. 해봤는데 여전히 안 됩니다.",
        "저도 같은 문제가 있습니다.",
    ),
    "zh": (
        "找不到扫描仪。",
        "请安装新的驱动程序，然后重新启动电脑。",
        "谢谢，我试过了，还是不行。",
        "我也遇到了同样的问题。",
    ),
    "hi-Latn": (
        "Mera scanner update ke baad se nahi mil raha hai, kya karun bataiye zara.",
        "Naya driver daalo aur phir computer dobara chalu karo.",
        "Shukriya, kiya lekin abhi bhi nahi chala.",
        "Kisi ko hal mila?",
    ),
}


@pytest.mark.parametrize("language", ["en", "de", "es", "ja"])
def test_the_same_threads_in_each_language(language):
    posts = pl.read_csv(Path(__file__).with_name("languages") / f"{language}.csv", try_parse_dates=True)
    turns = latest(judge_turns(StatusModel.bundled(), in_threads(conform(posts))))
    assert dict(turns["thread", "status"].rows()) == {
        "metoo": "open",
        "stuck": "open",
        "answered": "answered",
        "solved": "solved",
        "detail": "waiting" if language == "en" else "open",
    }


@pytest.mark.parametrize("language", THREADS)
def test_thanks_hide_no_trouble_in_another_language(language):
    question, advice, failed, me_too = zip(["ann", "bob", "ann", "cy"], THREADS[language], strict=True)
    assert statuses(question, me_too, advice, failed) == ["open", "open", "answered", "open"]
    assert statuses(question, advice, ("ann", "OK, thx"))[-1] == "answered"
    assert statuses(question, me_too, ("ann", "OK, thx"))[-1] == "open"
    assert statuses(question, (*advice, {"accepted": True}), failed)[-1] == "solved"
    if language != "hi-Latn":
        assert statuses(QUESTION, ADVICE, failed)[-1] == "open"


@pytest.mark.parametrize(
    ("language", "words", "status"),
    [
        ("de", "Vielen Dank, jetzt läuft es.", "solved"),
        ("de", "Danke, ich schaue morgen, ob es funktioniert.", "answered"),
        ("de", "Das funktioniert, aber jetzt fehlt der Drucker.", "open"),
        ("de", "Ich habe den Treiber in der Version 4 auf einem alten Laptop. Danke!", "open"),
        ("fr", "Merci beaucoup, ça marche !", "solved"),
        ("fr", "Merci. Où est ce pilote ?", "open"),
        ("ru", "Спасибо большое!", "answered"),
        ("ru", "Спасибо, не работает.", "open"),
        ("ko", "감사합니다. 해결했습니다.", "solved"),
        ("zh", "谢谢，我明天试试。", "answered"),
    ],
)
def test_an_asker_who_is_done_leaves_the_queue_in_another_language(language, words, status):
    question, advice, *_ = THREADS[language]
    assert statuses(("ann", question), ("bob", advice), ("ann", words))[-1] == status


def test_short_english_that_is_mostly_code_is_read():
    question = ("ann", "ImportError on `import yaml`\n```\nNo module named yaml\n```")
    assert statuses(question, ("bob", "`pip install pyyaml`"), ("ann", "works, thx")) == [
        "open",
        "answered",
        "solved",
    ]


def test_a_real_spanish_list_is_not_solved_by_its_thanks(data):
    posts = read_posts(data / "mail-es")
    found = latest(judge_turns(StatusModel.bundled(), in_threads(posts)))["status"]
    assert (found == "solved").mean() < 0.03
    assert (found == "answered").mean() > 0.3
