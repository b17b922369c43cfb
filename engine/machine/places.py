"""Where the user's data is kept. It imports little, so that the app can ask before its first frame."""

import os
from pathlib import Path


def home_path(given: str | Path | None = None) -> Path:
    path = given or os.environ.get("NEXTWORD_HOME")
    if not path:
        import platformdirs

        path = platformdirs.user_data_path("nextword")
    return Path(path).expanduser().absolute()
