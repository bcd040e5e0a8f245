"""The diagnosis page and its JSON API."""

from abduce.web.app import create_app
from abduce.web.settings import Settings

__all__ = ["Settings", "create_app"]
