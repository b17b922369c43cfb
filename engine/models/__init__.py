"""The language models, all behind the one protocol in `protocol.py`."""
