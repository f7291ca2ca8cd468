"""The boosted trees that a community with many labels adds to its linear model."""

from dataclasses import dataclass

from threadwise.replies.evidence import Evidence
from threadwise.replies.lexicon import Lexicon
from threadwise.replies.signals import Signals
from threadwise.trees import Trees


@dataclass(frozen=True)
class Booster:
    """Trees over the signals, and over how naive Bayes rates a reply's terms and its neighbours'."""

    # By bag. They hold the linear model's weights for terms too.
    lexicons: dict[str, Lexicon]
    trees: Trees

    def read(self, evidence: Evidence) -> tuple[Signals, Signals]:
        """What each bag adds to the linear model's log-odds, and the trees' columns."""
        replies, added, ratios = evidence.parsed.is_reply, {}, {}
        for name, lexicon in self.lexicons.items():
            added[name], ratios[name] = (total * replies for total in lexicon.totals(evidence.bags[name]))
        return added, self.columns(evidence, ratios)

    @staticmethod
    def columns(evidence: Evidence, ratios: Signals) -> Signals:
        text_odds = ratios["wording"] + ratios["subject"] + ratios["outline"]
        parsed = evidence.parsed
        return (
            evidence.signals
            | {name: ratios[name] for name in sorted(ratios)}
            | {
                "all_wording": text_odds,
                "best_wording": parsed.above_mean(text_odds),
                "previous_wording": parsed.previous(text_odds),
                "next_wording": parsed.following(text_odds),
                "thread_wording": text_odds - parsed.above_mean(text_odds),
            }
        )
