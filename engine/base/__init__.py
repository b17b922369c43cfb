"""What every part of the engine uses: errors, messages, settings, progress, tables and arrays."""
