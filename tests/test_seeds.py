import hashlib

import numpy as np
import pytest

from cogmaps.seeds import stream


@pytest.mark.parametrize("seed", [0, 1, np.int64(7), 2**32 - 1, 2**32, 2**64 + 5])
def test_a_stream_is_numpys_for_the_seed_and_the_hash_of_its_name(seed):
    """Stored studies depend on these numbers."""
    name = int.from_bytes(hashlib.sha256(b"('play', '3')").digest()[:16])
    assert (
        stream(seed, "play", 3).random(4).tolist() == np.random.default_rng([seed, name]).random(4).tolist()
    )
