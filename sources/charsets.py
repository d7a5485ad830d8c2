"""Which encoding a text file is in, when it does not say."""

import codecs
import re

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# Signs that Latin text was read with the wrong table: a symbol inside a word, or a capital after a small letter.
_GARBLED = re.compile(r"\ufffd|[a-z][À-ÖØ-ÞŠŽŒŸ]|[A-Za-z][¡-³µ-¿‡ˆ‰‹›˜ƒ„‚†•™∂-◊][a-z]|[ƒˆ˜‡¸¯¨¤]")


def wide(data: bytes) -> str:
    """UTF-16 or UTF-32 by its byte-order mark, UTF-16 without one by its alternate zeros, or else nothing."""
    if marked := next((name for mark, name in _MARKS if data.startswith(mark)), ""):
        return marked
    even, odd = data[::2].count(0), data[1::2].count(0)
    if max(even, odd) > max(len(data) // 8, 8 * min(even, odd)):
        return "utf-16-be" if even > odd else "utf-16-le"
    return ""


def guess(data: bytes) -> str:
    if name := wide(data):
        return name
    as_utf8 = data.decode(errors="replace")
    broken = as_utf8.count("\ufffd") - data.count("\ufffd".encode())
    if broken * 2 <= len(as_utf8) - len(as_utf8.encode("ascii", "ignore")) - broken:
        return "utf-8"  # Whole, or with a stray byte among many sound characters.
    if len(re.findall(rb"[\x80-\xff]{4}", data)) * 16 > len(re.findall(rb"[\x80-\xff]", data)):
        from charset_normalizer import from_bytes

        if guess := from_bytes(data).best():
            return guess.encoding
    # Detection is unreliable on the few accents of a Latin text.
    return min(("cp1252", "cp1250", "mac_roman"), key=lambda name: len(_GARBLED.findall(data.decode(name, "replace"))))
