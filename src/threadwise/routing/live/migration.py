"""Reading a router file of the first release, which had one network with an output for each goal."""

import numpy as np

from threadwise.routing.live.memory import Memory
from threadwise.routing.live.quality import USUAL_WEIGHTS, Quality
from threadwise.routing.live.ranker import Network, Ranker
from threadwise.routing.live.reply_odds import learn_odds
from threadwise.routing.live.waiting import CIRCUMSTANCES, WaitingRanker
from threadwise.state import State

# Such a network had 84 columns. These are the ones that are still worked out, in today's order.
_KEPT = np.r_[0:32, 43:75]


def earlier_rankers(state: State, memory: Memory) -> tuple[Ranker, WaitingRanker, Quality]:
    """Until the next fit, waiting changes nobody's place, and quality has a young community's weights."""
    old = state["ranker"]
    ranker = Ranker(
        old["network"] and _network(old["network"]), old["questions"], old["answered"], old["curves"][0]
    )
    uncorrected = Ranker(None, 0, 1, np.pad(ranker.curve, (0, len(CIRCUMSTANCES))))
    return ranker, WaitingRanker(uncorrected, learn_odds(memory)), Quality(USUAL_WEIGHTS)


def _network(old: State) -> Network:
    """Its first output alone. A signal that is gone is taken to be at its mean, as dropout often had it."""
    centre, scale, hidden = (old[name][_KEPT] for name in ("centre", "scale", "hidden"))
    return Network(centre, scale, hidden, old["bias"], old["output"][:, 0], old["direct"][_KEPT, 0])
