# MOVED
from engine.decoding.sampler import LogitsProcessors as Chain  # noqa
