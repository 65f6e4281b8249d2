"""Random streams named by what they are for, so that order and worker count cannot change a result."""

import hashlib
import operator

import numpy as np


def stream(seed: int, *identity: object) -> np.random.Generator:
    """The generator for this seed and identity, such as `stream(seed, "play", participant, condition)`."""
    digest = hashlib.sha256(repr(tuple(map(str, identity))).encode()).digest()
    # NumPy would split a list of the two numbers into the same words, but slowly.
    words = np.frombuffer(_words(operator.index(seed)) + _words(int.from_bytes(digest[:16])), "<u4")
    return np.random.Generator(np.random.PCG64(words))


def _words(number: int) -> bytes:
    return number.to_bytes(4 * max(-(-number.bit_length() // 32), 1), "little")
