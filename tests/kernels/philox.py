"""The language's `random`, from the definition of Philox4x32-10."""

import numpy as np


def philox(key, block):
    words, keys = [block % 2**32, block >> 32, 0 * block, 0 * block], [key % 2**32, key >> 32]
    for _ in range(10):
        p, q = words[0] * 0xD2511F53, words[2] * 0xCD9E8D57
        words = [q >> 32 ^ words[1] ^ keys[0], q % 2**32, p >> 32 ^ words[3] ^ keys[1], p % 2**32]
        keys = [(keys[0] + 0x9E3779B9) % 2**32, (keys[1] + 0xBB67AE85) % 2**32]
    return words


def uniform(seed, counter):
    counter = np.asarray(counter, np.int64)
    words = philox(seed % 2**64, (counter // 4).astype(np.uint64))
    return (np.choose(counter % 4, words) >> 8) / 2**24
