"""Compare names and labels as people read them."""

import unicodedata


def fold(text: str) -> str:
    """Drop the differences that people do not see or mean: case, spacing, Unicode form."""
    if not text.isascii():
        visible = "".join(c for c in text if unicodedata.category(c) != "Cf")
        text = unicodedata.normalize("NFKC", visible)
    return " ".join(text.casefold().split())
