"""The forms that a Chinese input method types in the place of ASCII's."""

_OFFSET = ord("！") - ord("!")
#: Each with the key that types it. Unicode has a twin for every key, but some keys type Chinese punctuation.
KEY_OF = {chr(code + _OFFSET): chr(code) for code in range(ord("!"), ord("~") + 1)} | dict(
    zip("\u3000。《》【】“”‘’、￥·", " .<>[]\"\"''/$`", strict=True)
)
_INTO_ASCII = str.maketrans(KEY_OF)


def half_width(text: str) -> str:
    return text.translate(_INTO_ASCII)
