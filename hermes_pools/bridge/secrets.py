"""Text that looks like a secret. A small table of our own, tested in both directions."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from ..projects.words import is_ordinary


class Secret(NamedTuple):
    kind: str
    start: int
    end: int


_PREFIXES = (
    r"gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_(?:live|test)_|whsec_|xox[a-z]-|xapp-|AIza|ya29\.|GOCSPX-|hf_|npm_|"
    r"pypi-|SG\.|do[por]_v1_|shp(?:at|ss|ca)_|tskey-|gsk_|xai-|pplx-|r8_|hv[sb]\.|dckr_pat_|lin_api_|ntn_|sbp_|"
    r"nvapi-|AGE-SECRET-KEY-"
)
_PASSWORD = r"pass(?:word|wd|phrase|code)|(?<![a-z])pw(?![a-z])|(?<=_)pwd|(?<=_)pass(?![a-z])|密[码碼]|口令|パスワード"
_KEY = r"secret|token|(?:api|access|private|secret|license|encryption|signing|master|account|_)[ _-]?key|密[钥鑰]|金鑰"
_VALUE = r"""(?P<value>"[^"\n]{1,200}"|'[^'\n]{1,200}'|`[^`\n]{1,200}`|[^\s，。；]{1,200})"""
_ASSIGNED = r"""["'`*]{0,2}[ \t]{0,8}(?:[:=]=?|=>|：)\**[ \t]{0,8}"""
_WHOSE = r"(?: (?:for|of|to|on|in|at)(?: [\w./@-]{1,40}){1,5}?)?"
_SAID = rf"(?:{_WHOSE} (?:is|was|(?:set|changed|reset) to)(?: now| still)?:? |[是为為は] ?)"
_PLACEHOLDER = re.compile(
    r"[$<{%\[(~]|\.{0,2}/|[*x.…_-]+$|[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+$|\w+://|[\w.]+[(\[]|\.env|(?i:your|my)[_-]|(?:os|process|self|env|settings|config|secrets)\."
)
_PROSE = frozenset(
    """
    a an the in on at to by of for from with via under inside not no none null nil never always only also still
    now same kept held read set sent shown given known hidden written see ask use uses check get run look
    required optional empty blank missing unset invalid incorrect wrong correct valid weak strong long short
    true false yes string str text different unique random secret private sensitive mandatory necessary
    available unknown whatever what where when and or but if it its this that their your my our redacted
    password pass 1password bitwarden lastpass keepass keychain vault reset too case-sensitive expired
    """.split()
)


def _bare(value: str) -> str:
    return value.rstrip(".,;:)").strip("\"'`")


def _is_literal(value: str) -> bool:
    bare = _bare(value)
    return len(bare) >= 3 and not _PLACEHOLDER.match(bare) and bare.lower() not in _PROSE and bare[0].isascii()


def _assigned_password(match: re.Match[str]) -> bool:
    return _is_literal(match["value"]) and not re.fullmatch("[a-z]+(?:ed|ly)", _bare(match["value"]))


def _unusual(match: re.Match[str]) -> bool:
    """Quoted, or letters mixed with digits or signs: not a word of the sentence."""
    value = match["value"]
    mixed = re.search(r"[A-Za-z]\d|\d[A-Za-z]|[A-Za-z][-_]\d|\w[!@#$%^&*]|^\d{4,}$", _bare(value))
    return (
        _is_literal(value)
        and bool(value[0] in "\"'" or mixed)
        and not re.fullmatch(r"(?i)sha-?\d+|argon2\w*|base64|md5|pbkdf2", _bare(value))
    )


def _said_password(match: re.Match[str]) -> bool:
    ends_clause = match["value"][-1] in ".,;" or match.string[match.end() : match.end() + 1] in (
        "",
        "\n",
        "。",
        "，",
    )
    plausible = ends_clause or not is_ordinary(_bare(match["value"]))
    return _unusual(match) or (_assigned_password(match) and plausible and not _bare(match["value"]).endswith("ing"))


def _key_like(match: re.Match[str]) -> bool:
    bare = _bare(match["value"])
    if not _is_literal(bare) or " " in bare or not bare.isascii() or re.fullmatch(r"[\d_,.]{1,15}[kKmM]?", bare):
        return False
    return (len(bare) >= 8 and bool(re.search(r"\d", bare))) or (len(bare) >= 16 and bare.isalpha())


def _random(match: re.Match[str]) -> bool:
    """Letters of both cases and digits, changing too often for words. A hexadecimal hash has one case."""
    value = match["value"]
    kinds = ["d" if each.isdigit() else "u" if each.isupper() else "l" for each in value if each.isalnum()]
    changes = sum(one != other for one, other in pairwise(kinds))
    harmless = (
        re.match(r"sha\d+-|AAAA", value)
        or "://" in match.string[max(0, match.start() - 100) : match.start()].rpartition(" ")[2]
    )
    return len(set(kinds)) == 3 and changes > 0.45 * len(value) and not harmless


_Rule = tuple[str, tuple[str, ...], str, Callable[[re.Match[str]], object]]
_PASSWORD_CUES = ("pass", "pw", "密", "口令", "パスワード")
_KEY_CUES = ("secret", "token", "key", "密", "金鑰")
# What it is called, words of which the text must have one, the pattern, and a second look at the match.
_RULES: tuple[_Rule, ...] = (
    ("private key", ("private key",), r"(?s)(?P<value>-----BEGIN [A-Z ]{0,30}PRIVATE KEY.*)", bool),
    ("token", (), rf"(?<![A-Za-z0-9_-])(?P<value>(?:{_PREFIXES})[A-Za-z0-9_.-]{{16,}})",
     lambda match: re.search(r"[A-Za-z0-9]{16}|\d.*\d.*\d", match["value"][3:])),
    ("token", ("akia", "asia"), r"(?<![A-Za-z0-9])(?P<value>A[KS]IA[A-Z0-9]{16})(?![A-Za-z0-9])", bool),
    ("token", (":aa",), r"(?<!\d)(?P<value>\d{8,12}:AA[\w-]{30,})", bool),
    ("token", ("eyj",), r"(?<![A-Za-z0-9_-])(?P<value>eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)", bool),
    ("token", ("hook",), r"(?:slack\.com/services|discord(?:app)?\.com/api/webhooks)/(?P<value>[\w/-]{20,})", bool),
    ("token", ("bearer ", "basic "), rf"(?i)\b(?:bearer|authorization: basic) {_VALUE}", _key_like),
    ("address with credentials", ("://",), r"://[^\s/:@]{0,100}:(?P<value>[^\s/]{1,200})@",
     lambda match: not _PLACEHOLDER.match(match["value"]) and match["value"].lower() not in ("password", "pass")),
    ("address with credentials", ("://",), r"://(?P<value>[\w-]{20,200})@", _key_like),
    ("password", _PASSWORD_CUES, rf"(?i)(?:{_PASSWORD}){_ASSIGNED}{_VALUE}", _assigned_password),
    ("password", _PASSWORD_CUES, rf"(?i)(?:{_PASSWORD}){_SAID}{_VALUE}", _said_password),
    ("password", _PASSWORD_CUES, rf"(?i)(?:{_PASSWORD}) (?:to )?{_VALUE}", _unusual),
    ("password", _PASSWORD_CUES, rf"(?i)(?:set|changed?) (?:\w{{1,30}} ){{0,3}}password to {_VALUE}", _said_password),
    ("password", _PASSWORD_CUES, rf"(?i){_VALUE} (?:as|is) the (?:[\w-]{{1,30}} ){{0,3}}password", _unusual),
    ("password", ("curl", "mysql", "sshpass"),
     rf"(?:curl\b.{{0,200}} (?:-u|--user) ?[^\s:]{{1,60}}:|mysql\w*\b.{{0,200}} -p|sshpass -p ?){_VALUE}",
     _assigned_password),
    ("key or token", _KEY_CUES, rf"(?i)(?:{_KEY})(?:{_ASSIGNED}|{_SAID}){_VALUE}", _key_like),
    ("random string", (), r"(?<![A-Za-z0-9+/_-])(?P<value>[A-Za-z0-9+/_-]{32,})", _random),
)  # fmt: skip


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)


def find_secrets(text: str) -> Iterator[Secret]:
    lower = text.lower()
    for kind, cues, pattern, confirm in _RULES:
        if not cues or any(cue in lower for cue in cues):
            for match in _compiled(pattern).finditer(text):
                if confirm(match):
                    yield Secret(kind, *match.span("value"))


def masked(text: str) -> str:
    parts, at = [], 0
    for _, start, end in sorted(find_secrets(text), key=lambda secret: secret.start):
        if start >= at:
            parts += [text[at:start], "****"]
        at = max(at, end)
    return "".join(parts) + text[at:]
