"""Keeps malloc blocks in Python's own arenas, while threads make enough of them for several collections."""
import ctypes
import hashlib
import json
import threading

malloc = ctypes.CDLL(None).malloc
malloc.restype = ctypes.c_void_p
texts = {}


def work(seed):
    for number in range(3000):
        texts[seed, number] = json.dumps([seed, number, "x" * (600 + number)])
        malloc(20000)


threads = [threading.Thread(target=work, args=(seed,)) for seed in range(3)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
print(hashlib.sha256(repr([json.loads(texts[key]) for key in sorted(texts)]).encode()).hexdigest())
