"""Where other people's code lies."""

from typing import NamedTuple


class ThirdParty(NamedTuple):
    sites: tuple[str, ...] = ()
    """The folders that packages are installed in."""
    others: tuple[str, ...] = ()
    """The other import paths outside the project."""

    def owns(self, path: str) -> bool:
        return any(path.startswith(f"{folder}/") for folder in (*self.sites, *self.others))
