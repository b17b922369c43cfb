"""The guided lesson, which runs in the real playground."""
