"""Recognising text that looks like a secret. A new form is one more row in `_RULES`."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from ...projects.ordinary_words import is_ordinary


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
_LOGIN = r"(?:credentials?|creds|login)"
_KEY = r"secret|token|(?:api|access|private|secret|license|encryption|signing|master|account)[ _-]?key|密[钥鑰]|金鑰"
_VALUE = r"""(?P<value>"[^"\n]{1,200}"|'[^'\n]{1,200}'|`[^`\n]{1,200}`|[^\s，。；]{1,200})"""
_WHOSE = r"(?: (?:for|of|to|on|in|at)(?: [\w./@-]{1,40}){1,5}?| ?\([^)\n]{1,40}\))?"
_ASSIGNED = rf"""{_WHOSE}["'`*]{{0,2}}[ \t]{{0,8}}(?:[:=]=?|=>|：)\**[ \t]{{0,8}}"""
_SAID = rf"(?:{_WHOSE} (?:is|was|(?:set|changed|reset) to)(?: now| still| currently)?:? |[是为為は] ?)"
_NEXT_TO = r"(?: (?:to |[-–—|] )?|:\s{1,12})"
_PLACEHOLDER = re.compile(
    r"""[<{%\[(~] | \$[{(] | \$(?:[A-Z_0-9]+|[a-z_]+)$ | \.{0,2}/ | \.env\b | [*x.…_-]+$ | \w+:// | [\w.]+[(\[]
    | [A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+$ | (?i:your|my)[_-][A-Za-z_-]*(?i:password|secret|token|key|here)$
    | (?:os|process|self|envs?|settings|config|secrets)\.""",
    re.VERBOSE,
)
_PROSE = frozenset(
    """
    a an the in on at to by of for from with via under inside not no none null nil never always only also still
    now same kept held read set sent shown given known hidden written see ask use uses check get run look
    required optional empty blank missing unset invalid incorrect wrong correct valid weak strong long short
    true false yes string str text different unique random secret private sensitive mandatory necessary
    available unknown whatever what where when and or but if it its this that their your my our redacted
    password pass 1password bitwarden lastpass keepass keychain vault reset too case-sensitive expired
    secretstr
    """.split()
)


def _bare(value: str) -> str:
    return value.rstrip(".,;:)").strip("\"'`")


def _is_literal(value: str) -> bool:
    bare = _bare(value)
    return len(bare) >= 3 and not _PLACEHOLDER.match(bare) and bare.lower() not in _PROSE and bare[0].isascii()


def _unusual(match: re.Match[str]) -> bool:
    """Quoted, or letters mixed with digits or signs: not a word of the sentence."""
    value, bare = match["value"], _bare(match["value"])
    mixed = re.search(r"[A-Za-z]\d|\d[A-Za-z]|[A-Za-z][-_]\d|\w[!@#$%^&*]|^\d{4,}$", bare) and len(bare) > 3
    is_algorithm = re.fullmatch(r"(?i)sha-?\d+|argon2\w*|base64|pbkdf2|oauth2|i18n", bare)
    return _is_literal(value) and bool(value[0] in "\"'" or mixed) and not is_algorithm


def _password(match: re.Match[str]) -> bool:
    """A plain word counts too, unless the sentence goes on as if it were part of it."""
    value = match["value"]
    rest = match.string[match.end() : match.end() + 10]
    ends_clause = value[-1] in ".,;)" or re.match(r"[ \t]*(?:$|[\n。，(#]|--?\s)", rest)
    stands_out = "=" in match[0] or (not is_ordinary(_bare(value)) and re.match(r" (?:for|on|and|until)\b", rest))
    is_verb = re.fullmatch("[a-z-]+(?:ed|ly|ing)", _bare(value))
    return _unusual(match) or (_is_literal(value) and not is_verb and bool(ends_clause or stands_out))


def _argument(match: re.Match[str]) -> bool:
    return _is_literal(match["value"]) and not re.fullmatch(r"\d+:\d+", match["value"])


def _key_like(match: re.Match[str]) -> bool:
    """It has a long part that is no word, which a name such as color-gray-500 has not."""
    bare = _bare(match["value"])
    parts = re.findall("[A-Za-z0-9]{8,}", bare) if _is_literal(bare) and " " not in bare else []
    return any(len(part) >= 16 or not (part.isalpha() or part.isdigit()) for part in parts)


def _variable(match: re.Match[str]) -> bool:
    return _is_literal(match["value"]) and len(match["value"]) >= 8 and not re.fullmatch(r"[\d_,.]+", match["value"])


def _random(match: re.Match[str]) -> bool:
    """Letters of both cases and digits, changing too often for words. A hexadecimal hash has one case."""
    value = match["value"]
    kinds = ["d" if each.isdigit() else "u" if each.isupper() else "l" for each in value if each.isalnum()]
    changes = len([one for one, other in pairwise(kinds) if one != other])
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
    ("address with credentials", ("=",), r"(?i)[?&](?:key|sig|signature|auth|code)=(?P<value>[^\s&]{16,200})",
     _key_like),
    ("address with credentials", ("@tcp(",), r"\w:(?P<value>[^\s:@]{1,200})@tcp\(", _argument),
    ("password", _PASSWORD_CUES, rf"(?i)(?:{_PASSWORD})(?:{_ASSIGNED}|{_SAID}){_VALUE}", _password),
    ("password", _PASSWORD_CUES, rf"(?i)(?:{_PASSWORD}){_NEXT_TO}{_VALUE}", _unusual),
    ("password", _PASSWORD_CUES, rf"(?i)(?:set|changed?) (?:\w{{1,30}} ){{0,3}}password to {_VALUE}", _password),
    ("password", (" password",), rf"(?i){_VALUE} (?:as|is) the (?:[\w-]{{1,30}} ){{0,3}}password", _unusual),
    ("password", ("pwd", "pass"), rf"(?i)(?<![a-z])(?:pwd|pass){_ASSIGNED}{_VALUE}", _unusual),
    ("password", ("cred", "login"), rf"(?i){_LOGIN}(?:{_ASSIGNED}|{_SAID})[\w.@-]{{1,60}}(?: / |[/:]){_VALUE}",
     _unusual),
    ("password", ("curl",), rf"curl\b.{{0,200}} (?:-u|--user) ?[^\s:]{{1,60}}:{_VALUE}", _argument),
    ("password", ("mysql", "sshpass", "login", "redis-cli"),
     rf"(?:mysql\w*\b.{{0,200}} -p|(?:sshpass|docker login.{{0,200}}) -p ?|redis-cli.{{0,200}} -a ){_VALUE}",
     _argument),
    ("key or token", _KEY_CUES, rf"(?i)(?:{_KEY})(?:{_ASSIGNED}|{_SAID}|{_NEXT_TO}){_VALUE}", _key_like),
    ("key or token", _KEY_CUES, rf"(?:SECRET|TOKEN|_KEY)(?:_BASE)?[=:] ?{_VALUE}",
     lambda match: _key_like(match) or ("KEY" not in match[0] and _variable(match))),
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
