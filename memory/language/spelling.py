"""When two spellings are the same name."""

import unicodedata


def spelling_key(name: str) -> str:
    """Without case, Unicode form, spacing, unseen marks, a leading # or @, or a full stop. Accents stay."""
    if not name.isascii():
        folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKD", name).casefold())
        name = "".join(one for one in folded if unicodedata.category(one) != "Cf")
        name = name.replace("’", "'").replace("i\N{COMBINING DOT ABOVE}", "i")  # From the Turkish İ.
    return " ".join(name.lower().lstrip("#@ ").rstrip(". ").split()) or name
