# MOVED
from engine.lab.memory import ContextNeeded, GradientReach  # noqa
from engine.lab.memory import MemoryConclusion as MemoryFindings  # noqa
from engine.lab.neurons import Tracker  # noqa
from engine.lab.sparsity import SparsityConclusion as SparsityGrows  # noqa
