"""The diagnosis page and its JSON API."""
