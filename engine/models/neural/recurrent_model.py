# MOVED
from engine.models.neural.recurrent import RecurrentModel  # noqa
from engine.models.neural.model import NetworkState as RecurrentState  # noqa
