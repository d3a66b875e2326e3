"""Where nerwin keeps what is slow to make and can be made again."""

import os
from pathlib import Path


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("NERWIN_CACHE") or user_cache_path("nerwin"))
