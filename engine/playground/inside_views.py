# MOVED
from engine.playground.views import AttentionView, InsideView, NeuronView, WindowView  # noqa
