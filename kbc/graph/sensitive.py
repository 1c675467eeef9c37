"""Recognising secrets, which kbc neither learns from nor shows."""

import re
from collections.abc import Collection, Mapping

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_a-zA-Z]+")
_NAME = re.compile(
    r"pass ?(?:word|wd|phrase|code)|secret(?!ar|ion)|credential|密[码碼钥鑰]|私[钥鑰]|秘[钥鑰]|口令|令牌|身份[证證]"
    r"|\b(?:pwd|pw|pin|t?otp|jwt|token|hash|hashed|cookie|bearer|ssn|cvv|cvc|iban)\b|^(?:pass|auth|authorization)$"
    r"|\b(?:api|access|private|ssh|licen[cs]e|encryption|signing|auth|session|master|refresh) ?(?:key|token)s?\b"
    r"|\b(?:session ?id|(?:credit )?card ?number|credit ?card|security answer|(?:recovery|backup|reset) codes?)\b"
)
# Wherever they stand in a value: password hashes, private keys, signed tokens, vendors' keys, logins in addresses.
_MARKED = re.compile(
    r"\$(?:2[abxy]?|argon2\w*|scrypt|pbkdf2[\w-]*|[156y])\$\S{16}|pbkdf2[_:]sha|PRIVATE KEY-----"
    r"|\beyJ[\w-]{8,}\.[\w-]{8}"
    r"|\b(?:[sr]k[-_]|gh[opsur]_|github_pat_|glpat-|xox[abprs]-|AIza|hf_)(?=[\w-]*\d)[\w-]{16}|\bA[KS]IA[A-Z0-9]{16}"
    r"|://[^\s/:@]*:[^\s/@]+@|(?i:\b(?:password|pwd|token|secret|api_?key)=)\S"
)
# A whole value that is a digest, or a long run of random letters and digits.
_RANDOM = re.compile(
    r"(?:[\w-]{1,12}[-_:])?(?:[0-9a-fA-F]{32,}|(?=(?:\D*\d){2})(?=(?:[^A-Z]*[A-Z]){5})(?=.*[a-z])"
    r"(?=.*[A-Za-z0-9]{16})[\w+/-]{20,}={0,2})",
    re.ASCII,
)
SHORTEST = 12  # characters of a value that could match


def words_of(name: str) -> list[str]:
    """Of shipPostalCode or ship_postal_code, in lower case."""
    return [word.lower() for word in _WORD.findall(name)]


def is_secret_name(name: str) -> bool:
    return bool(_NAME.search(" ".join(words_of(name))))


def is_secret_value(text: str) -> bool:
    return len(text) >= SHORTEST and bool(_MARKED.search(text) or _RANDOM.fullmatch(text))


def are_secret_values(texts: Collection[str]) -> bool:
    """Most of them."""
    return 2 * sum(map(is_secret_value, texts)) > len(texts)


def without_secrets(properties: Mapping[str, object]) -> dict[str, object]:
    return {name: v for name, v in properties.items() if not (is_secret_name(name) or is_secret_value(str(v)))}
