"""The session behind the playground's screen: its tree of text, the explorer that walks it, and its views."""
