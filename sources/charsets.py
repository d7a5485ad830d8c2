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


def by_mark(data: bytes) -> str:
    """UTF-16 or UTF-32, if it starts with the byte-order mark of one."""
    return next((name for mark, name in _MARKS if data.startswith(mark)), "")


def guess(data: bytes) -> str:
    """UTF-8 or an older encoding, for text that is not UTF-16 or UTF-32."""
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
