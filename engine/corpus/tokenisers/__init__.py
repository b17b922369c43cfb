"""The kinds of token. Each tokeniser splits text into its tokens, and joins them back."""
