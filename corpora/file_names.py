"""Safe, distinct file names for document ids and input names, which may be neither."""

import re

_RESERVED_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


class FileNames:
    def __init__(self) -> None:
        self._uses: dict[str, int] = {}  # by lower case, since many file systems ignore case

    def claim(self, wanted: str) -> str:
        stem = re.sub(r"[^\w.-]+", "_", wanted).strip("._-").encode()[:150].decode(errors="ignore") or "document"
        stem = name = f"_{stem}" if _RESERVED_ON_WINDOWS.match(stem) else stem
        while name.lower() in self._uses:
            self._uses[stem.lower()] += 1
            name = f"{stem}-{self._uses[stem.lower()]}"
        self._uses[name.lower()] = 1
        return name
