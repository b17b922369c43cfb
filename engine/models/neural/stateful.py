# MOVED
from engine.models.neural.modules import StatefulModel as CarryingModel  # noqa
