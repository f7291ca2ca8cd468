"""Korean words without the particles and endings that are written onto them."""

import re
from os.path import commonprefix

_FIRST, _LAST = "\uac00", "\ud7a3"
# Each has one form after a consonant and another after a vowel, so 디스플레이 and 결과 keep their ends.
_AFTER_CONSONANT = "이 은 을 과 으로 이나 이랑 이란 이라는 이라고 이에요 이요"
_AFTER_VOWEL = "가 는 를 와 나 랑 란 라는 라고 예요"
_AFTER_ANY = (
    "의 에 도 만 로 들 에서 에게 께서 한테 부터 까지 보다 처럼 마다 조차 밖에 로서 로써 으로서 으로써 "
    "입니다 입니까 인가요 인데 인데요 인지 이다 "
    "하다 한다 하고 하는 하면 하여 하기 하지 하게 하니 하려면 하려고 하는데 하나요 하세요 하시면 "
    "할까요 합니다 합니까 해서 해요 해도 해야 해주세요 해보세요 "
    "했다 했고 했는데 했더니 했어요 했습니다 한 할 해 "
    "되다 된다 되고 되는 되면 되어 되지 되는데 되나요 됩니다 돼요 됐어요 됐습니다 되었습니다 된 될"
)
# These seldom end a noun of two syllables, as 도 and 가 do in 속도 and 추가.
_AFTER_ONE_SYLLABLE = frozenset("을 를 은 는 에 에서 으로 이".split())  # noqa: SIM905
_NOUNS = frozenset("길이 높이 넓이 깊이 종이 놀이 먹이 마을".split())  # noqa: SIM905
_ENDINGS = {
    ending: follows
    for endings, follows in ((_AFTER_CONSONANT, {True}), (_AFTER_VOWEL, {False}), (_AFTER_ANY, {True, False}))
    for ending in endings.split()
}
_LONGEST = max(map(len, _ENDINGS))
_LONGEST_WORD = 30
# Verbs that only carry a sentence, such as "there is", "do" and "become", in their polite forms.
_HELPING_VERB = re.compile(
    r"(?:안|못)?[있없않같싶되됩돼됐하합해했할주줍입][습었]{0,2}(?:니다|니까|[나까세어아네데]요|는데)"
)


def is_korean(word: str) -> bool:
    return _FIRST <= word[-1] <= _LAST


def is_grammar(word: str) -> bool:
    return word in _ENDINGS or _HELPING_VERB.fullmatch(word) is not None


def stem(word: str) -> str:
    """A noun that ends like a particle loses that too, so that all its forms agree."""
    while word not in _NOUNS and len(word) <= _LONGEST_WORD:
        sizes = range(min(_LONGEST, len(word) - 1), 0, -1)
        if not (size := next((size for size in sizes if _is_ending(word[:-size], word[-size:])), 0)):
            break
        word = word[:-size]
    return word


def bare(stem: str, forms: list[str]) -> str:
    """The word that these forms of one stem share, which may be longer than the stem."""
    return commonprefix(forms) if len(forms) > 1 else stem  # noqa: RUF071


def _is_ending(base: str, ending: str) -> bool:
    if ending not in _ENDINGS or not is_korean(base):
        return ending in _ENDINGS
    ends_in_consonant = (ord(base[-1]) - ord(_FIRST)) % 28 > 0
    return ends_in_consonant in _ENDINGS[ending] and (len(base) > 1 or ending in _AFTER_ONE_SYLLABLE)
