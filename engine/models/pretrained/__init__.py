"""Pretrained Transformers from the Hugging Face Hub: `hub` fetches one, and `model` runs it."""
