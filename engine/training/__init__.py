"""How models learn: an n-gram by counting, and any network in the one loop of `loop.py`."""
