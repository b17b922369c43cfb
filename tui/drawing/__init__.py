"""Pure functions from the engine's records to lines of styled text, for the app and commands."""
