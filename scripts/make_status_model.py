"""Make src/threadwise/threads/weights.safetensors, the status model that needs no community.

    uv run python scripts/make_status_model.py

It learns from the model-labelled training threads in the folder of real data, THREADWISE_DATA.
"""

import sys
from pathlib import Path

import numpy as np
import safetensors.numpy

from threadwise.threads.examples import Examples
from threadwise.threads.model import WEIGHTS_FILE
from threadwise.threads.training import train

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "benchmarks"))

from status_labels import labelled_posts  # noqa: E402

if __name__ == "__main__":
    state = train(Examples.of(labelled_posts())).to_state()
    arrays = {name: np.ascontiguousarray(value) for name, value in state.items() if name != "places"}
    output = ROOT / "src/threadwise/threads" / WEIGHTS_FILE
    output.write_bytes(safetensors.numpy.save(arrays))
    print(f"{len(arrays['terms']):,} terms, {output.stat().st_size:,} bytes")
