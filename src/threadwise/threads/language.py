"""Which posts are in a language that the model has not learned, and what little can be told of those."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from itertools import count

import numpy as np
import stopwordsiso

from threadwise.text.hashes import distinct
from threadwise.threads.post_text import Forms
from threadwise.threads.stream import Floats, Stream

_OTHER_LETTERS = re.compile(r"[\u00c0-\u00d6\u00d8-\u1fff\u3041-\ud7ff]+")
# No such letter starts with one of these bytes, as most typographic marks do.
_NO_OTHER_LETTER = bytes([*range(0xC3), 0xE2])
# A run of other letters counts as a word for every so many bytes: two of Chinese, three of Russian.
_WORD_BYTES = 6
# So many tokens of English would hold one of its common words.
_SENTENCE = 12
_ASKS = re.compile(
    r"(?:[?？؟]|(?:[すんたうの]か|かな|[吗嗎呢]|[니을할]까요?|[나가]요|ไหม))[\W\d]*$|^\W*¿|教えて(?:ください|下さい)"
)
_ME_TOO = re.compile(
    r"(?:mism[oa]|même|(?:gleiche|selbe)[ns]?|mesm[oa]|stess[oa]|zelfde|samma|samme|ten sam|sama|stejný) "
    r"(?:probl|error|erreur|erro|fehler|soucis?|duda|frage)|me pasa (?:lo mismo|igual)|moi aussi|bei mir auch"
    r"|aynı (?:sorun|hata)|(?:та|такая) же (?:проблема|ошибка)"
    r"|(?:私|僕|自分)も同|同じ(?:症状|問題|現象)"
    r"|同[样樣]的?[问問][题題]"
    r"|我也(?:遇到|有|是)|同[问問]|저도 (?:같|똑같|동일)|نفس المشكلة|^\W*\+1",
    re.I,
)
# In bytes, which evens out scripts that say more with each letter.
_SHORTEST_ANSWER = 30


def foreignness(stream: Stream, texts: list[str]) -> Floats:
    """For each text, its words that are surely not English less those that surely are."""
    said, (numbers, signs) = stream.said, _word_lists()
    words = said.look_up(numbers, np.int32)
    places = np.flatnonzero(words != 0)
    # Each word counts once, or a pasted log would outvote its author.
    post, word = np.divmod(distinct(said.text.take(places) * len(signs) + words.take(places)), len(signs))
    found = np.bincount(post, signs.take(word), said.texts).astype(np.float64)
    # A language that no list knows. Alone this decides nothing, since code and logs look the same.
    found[(found == 0) & (said.sizes > _SENTENCE)] = 0.6
    for row, text in enumerate(texts):
        if not text.isascii() and text.encode().translate(None, _NO_OTHER_LETTER):
            runs = set(_OTHER_LETTERS.findall(text[:1000]))
            found[row] += sum(max(len(run.encode()) / _WORD_BYTES, 0.5) for run in runs)
    return found


def asks(text: str) -> bool:
    """Whether a text ends in a question, with a mark or without."""
    return _ASKS.search(text[-200:]) is not None


def may_answer(text: str, forms: Forms) -> bool:
    """Whether a reply that can't be read is more than a question back, a "me too" or a word in passing."""
    if _ME_TOO.search(text[:200]):
        return False
    return bool(forms.code or forms.links) or (len(text.encode()) >= _SHORTEST_ANSWER and not asks(text))


@cache
def _word_lists() -> tuple[dict[str, int], Floats]:
    """A number from 1 for each telling word, and by number, -1 if it is English and 1 if it is not."""
    listed = tomllib.loads(files(__package__).joinpath("language.toml").read_text("utf-8"))
    english, shared, languages = (listed[name].split() for name in ("english", "shared", "languages"))
    foreign = stopwordsiso.stopwords(languages) - {*english, *shared}
    signs = dict.fromkeys(english, -1.0) | {word: 1.0 for word in foreign if len(word) > 1}
    return dict(zip(signs, count(1))), np.array([0.0, *signs.values()])
