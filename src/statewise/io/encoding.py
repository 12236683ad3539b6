"""Text as editors and spreadsheets save it."""

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # the first that fits counts


def as_utf8(data: bytes) -> bytes:
    """The same text in UTF-8, with no byte-order mark. What is not text becomes a NUL."""
    if data.isascii():
        return data
    from charset_normalizer import from_bytes

    # Tables and settings are not prose: no reading is rejected for looking odd.
    readings = from_bytes(data, cp_isolation=_ENCODINGS, threshold=float("inf"))
    best = min(readings, key=lambda one: _ENCODINGS.index(one.encoding), default=None)
    if best is not None and best.encoding == "utf_8" and not best.bom:
        return data
    return str(best or "\0").encode()
