"""Judge by its shape alone how much a word looks like the value of a credential."""

from enum import IntEnum
from functools import lru_cache

from ....text.words import is_ordinary
from .prose import NEVER_VALUES, PRODUCTS, PROSE_ENDINGS, compiled


class Shape(IntEnum):
    """The higher the shape, the less the sentence has to say for it."""

    NONE = 0
    WORD = 1  # plumtree, correct-horse
    NUMBER = 2  # 4821
    NAME = 3  # web01, billing-dev-2031: as likely a machine or a resource
    MIXED = 4  # loja4821, Plum-2026
    RANDOM = 5  # Xk29fjw1, plum99!


_PLACEHOLDER = r"""(?x)
    <.*> | \{.*\} | \[.*\] | %\w+% | %s | %\(\w+\)s | \$[{(].* | \$(?:[A-Z_][A-Z_0-9]*|[a-z_]+|\d)? | [*xX.…•_-]+
    | [A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+
    | (?i: (?:your|my)[_-]?[a-z_-]*(?:password|secret|token|key|here) | pass(?:word|wd)? | pwd? | redacted )
"""
_HARMLESS = {
    "address": r"""\w+://.* | [\w.+-]{2,}@[\w-]+(?:\.[\w-]+)*\.[a-zA-Z]{2,} | @[a-z][\w/-]*
        | \#[a-z][a-z\d-]*""",
    "path": r"(?:~|\.{0,2})/.* | .*\\\w.*\\.* | [\w.-]+(?:/[a-z0-9_.*-]*)+ | [A-Za-z-]+(?:/[A-Za-z-]+)+",
    "file or host": r"[\w*-]*(?:\.[\w-]+)*\.(?:[a-z]{2,8}|[a-z]{1,2}\d{1,2}) | id_\w+",
    "code": r"""[\w.]+[(\[<].* | [<{\[].* | --?[a-z].* | ![a-z]+
        | [*&]{1,2}[a-z]+(?:\.[A-Z][A-Za-z]+|\.[a-z]+)+  # A pointer to a package's type.
        | (?:os|process|self|envs?|settings|config|secrets)\..*""",
    "version": r"""[~^>=]*[A-Za-z]*\d{1,3}(?:\.[\dx]+)+[\w+-]* | \d+(?:\.\d+)+[\w+-]*
        | [\w/@-]+[@-]v?\d+(?:\.\d+)+ | [A-Za-z_-]+(?:[_-]v|V)\d{1,2}""",
    "date": r"(?:19|20)\d\d-[01]\d(?:-[0-3]\d(?:T.*)?)? | \d\d?[/-]\d\d?[/-]\d{2,4} | \d{4}-?[QHW]\d\d? | FY\d+",
    "ticket": r"[A-Z]{2,8}-\d{1,5} | (?:CVE|SP|ISO|RFC|FIPS|NIST|PCI|SOC)-?\d[\d-]*[A-Z]? | [A-Z]+[\#!]\d+ | 800-63\w?",
    "amount": r"""[$~]?\d{1,3}(?:[-+%]|-\d{1,3})? | \$[\d.]+.* | \d+-[a-z]+(?:-[a-z]+)* | \d+[kKM]?/\w+
        | (?i: \d+(?:[kmgt]b?|[smhdwyx]|ms|min|sec|hrs?|days?|bits?|chars?|st|nd|rd|th|am|pm) )""",
    "algorithm": r"""(?i: (?:hmac-?|pbkdf2[_-]?)?(?:sha|md|aes|rsa|ecdsa|[hrep]s(?=256|384|512)|blake|crc|utf|base)
            -?\d{1,4}[a-z]?(?:[_-](?:\d{3}|[a-z]{2,8}))*
        | argon2\w* | pbkdf2 | (?:ed|x|curve)25519(?:-sk)? | x?chacha20[\w-]* | secp\d+\w+ | p-?(?:256|384) | x\.?509
        | (?:scram|caching)[_-]sha[\w-]+ | pkcs\#?\d+ | [a-z]+\d+k_base | wpa\d[\w-]* )""",
    "technical term": r"""(?i: k[389]s | i18n | l10n | [ao]11y | [bempv]2[bcempv] | n8n | [23]fa
        | 1password | auth0 | route53 | log4j | neo4j | fail2ban
        | x86[_-]64 | (?:oauth|fido|ipv|tls|ssl|http|ec|s|r|h|soc|saml|python|py|node|java|php|pg|postgres|win|windows
            |ubuntu|ios|office|m|o|arm|amd|boto|sqlite|psycopg|esp|stm|gpio|rs|vue
            |react|chrome|firefox|safari|android|macos|debian|outlook)-?\d{1,3} ) (?:-[A-Za-z]+)*
        | (?i: gpt|claude|llama|qwen|gemini|mistral|deepseek )[\w.-]* | [a-z]{2}-[a-z]+-\d[a-z]?""",
}
_ANY_HARMLESS = "(?x)" + "|".join(_HARMLESS.values())


def is_placeholder(word: str) -> bool:
    return bool(compiled(_PLACEHOLDER).fullmatch(word))


def is_hash(word: str) -> bool:
    """A commit, a checksum or a UUID, unless the sentence says that it is a key."""
    return bool(compiled(r"[0-9a-f]{7,}|[0-9a-f]{8}(?:-[0-9a-f]{4,12}){4}").fullmatch(word)) and not word.isdigit()


def _is_prose(word: str) -> bool:
    lower = word.lower()
    is_german_participle = lower.startswith(("ge", "ver")) and lower.endswith(("t", "en"))
    return lower in NEVER_VALUES or lower in PRODUCTS or lower.endswith(PROSE_ENDINGS) or is_german_participle


def _shape_of_mixture(word: str) -> Shape:
    """For a word of letters and digits."""
    parts = compiled(r"[^\W_]+").findall(word)
    runs = max(len(compiled(r"\d+|\D+").findall(part)) for part in parts)
    # YubiKey5C and s3bucket have one digit, which is too few to tell.
    digits = len(compiled(r"\d").findall(word))
    if runs >= 3 and len(word) >= 6 and digits >= 2:
        return Shape.RANDOM
    has_capital = not word.islower()
    if len(parts) > 1 and not has_capital:
        is_generated = any(len(part) >= 16 for part in parts) or compiled(r"[a-z]+_\d{3,}").fullmatch(word)
        return Shape.MIXED if is_generated else Shape.NAME
    is_familiar = len(word) < 8 or is_ordinary(word[:-1]) or (has_capital and len(word) < 10)
    is_numbered_machine = (digits == 1 and is_familiar) or compiled(r"\D0\d$").search(word)
    return Shape.MIXED if len(word) >= 6 and not is_numbered_machine else Shape.NAME


@lru_cache(maxsize=1024)
def shape_of(word: str) -> Shape:
    if not 4 <= len(word) <= 200 or is_placeholder(word) or compiled(_ANY_HARMLESS).fullmatch(word):
        return Shape.NONE
    if compiled(r"[*#]?\d+(?:-\d+)*[*#!]?").fullmatch(word):
        return Shape.NUMBER
    if not any(each.isalpha() for each in word):
        return Shape.NAME if compiled(r"\d[!@#$%^&*]").search(word) else Shape.NONE
    has_digit = any(each.isdigit() for each in word)
    # At the end of a word without digits, these two are punctuation.
    if compiled(r"[!@#$%^&*?]").search(word if has_digit else word.rstrip("!?")):
        return Shape.RANDOM if len(word) >= 6 else Shape.NAME
    if has_digit:
        return _shape_of_mixture(word)
    if len(compiled(r"[a-z][A-Z]").findall(word)) > len(word) / 4 > 1.5:
        return Shape.RANDOM
    return Shape.NONE if _is_prose(word.rstrip("!?")) else Shape.WORD
