"""Text from bytes, however an editor saved them."""

import codecs
import hashlib
import re

from contextsite.errors import Invalid

MOST_BYTES = 2 * 1024 * 1024
TOO_LARGE = "It is larger than 2 MB, the limit for a page."
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# Signs that Latin text was read with the wrong table: a symbol inside a word, or a capital after a small letter.
_GARBLED = re.compile(r"\ufffd|[a-z][À-ÖØ-ÞŠŽŒŸ]|[A-Za-z][¡-³µ-¿‡ˆ‰‹›˜ƒ„‚†•™∂-◊][a-z]|[ƒˆ˜‡¸¯¨¤]")


def decode(data: bytes) -> str:
    if len(data) > MOST_BYTES:
        raise Invalid(TOO_LARGE)
    content = data.decode(_encoding(data), errors="replace")
    if "\x00" in content.rstrip("\x00"):
        raise Invalid("It is not text.")
    return normalise(content)


def _encoding(data: bytes) -> str:
    if marked := next((name for mark, name in _MARKS if data.startswith(mark)), None):
        return marked
    even, odd = data[::2].count(0), data[1::2].count(0)
    if max(even, odd) > max(len(data) // 8, 8 * min(even, odd)):
        return "utf-16-be" if even > odd else "utf-16-le"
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


def normalise(content: str) -> str:
    """Unlike `text.clean`, it keeps the space at both ends."""
    return re.sub(r"\r{1,2}\n|\r", "\n", re.sub("[\x00\x1a\ud800-\udfff]", "", content)).lstrip("\ufeff")


def encode(content: str, like: bytes = b"") -> bytes:
    """UTF-8, with the line ends and byte-order mark of the file that it replaces."""
    data = content.encode("utf-8-sig" if like.startswith(codecs.BOM_UTF8) else "utf-8")
    styled = data.replace(b"\n", b"\r\n") if b"\r\n" in like else data
    return styled if len(styled) <= MOST_BYTES else content.encode()


def version_of(content: str) -> str:
    return hashlib.sha256(content.encode()).hexdigest()[:16]
