"""Find values that share a sentence with their label."""

from collections.abc import Iterator
from functools import cache

from ....text.words import is_ordinary
from . import prose
from .evidence import Link, Sentence, is_direct, is_enough, is_plain_password, link_after, link_before
from .labels import Label, Sense, find_labels
from .prose import compiled
from .values import Shape, is_hash, is_placeholder, shape_of

_KINDS = {Sense.PASSWORD: "password", Sense.LOGIN: "password", Sense.PIN: "PIN"}
_REACH = 160
_LETTERS = "À-ÖØ-öø-ɏЀ-ґẠ-ỹ"
_WORD = rf"""(?a)\w{{2,12}}://[!-~]*|\$\{{[^}}]*\}}|\$\([^)]*\)|<[\w -]*>|[\w!#-&*+./<>?@\[-^{{}}~{_LETTERS}-]+"""
_SENTENCE_END = r"(?<!\.[eg])[.?](?:\s+|$)|。|(?<![:=\n])\n"
_PAIR = r"(?a)(?<![\w.@/:~-])(?P<user>[\w.@-]{2,60})(?: / |[/:])(?P<value>[\w!#$%&*+.?@^~-]{3,}+)(?![/:{(])"
_BROKEN_VALUES = (
    (Sense.PIN, r"(?<![\d-])\d{2,3}(?:[ -]\d{2,3}){1,3}(?![\d-]| [a-z]+s\b)"),  # 48 21 77
    (Sense.PIN, r"(?<![\w.-])\d{3}$"),  # 640
    (Sense.PASSWORD, r"(?<![\w.-])\d{3}$"),
    (Sense.PASSWORD, r"(?<!\S)(?=\S*\d)(?=\S*[A-Za-z])\w{1,9}[(),:;|]\w[!-~]{4,}"),  # a1(b2,c3
    (Sense.PASSWORD, r"(?<!\S)[@#\[-](?=\S*\d)(?=\S*[A-Za-z])[!-~]{5,}"),  # @home2031, which elsewhere is a handle
    (Sense.PASSWORD, r"\b[A-Z]{2,8}-\d{2,5}\b"),  # KITE-4410, which elsewhere is a ticket
    (Sense.PASSWORD, r"(?:(?<=is )|(?<=[:=] ))[a-z]{4,}(?: [a-z]{4,}){3,7}$"),  # amber goat river moon
)
_ACCOUNTS = ("admin", "administrator", "root", "guest", "user", "test", "demo", "postgres", "pi", "sa", "ubuntu")


@cache
def _plain_characters() -> dict[int, int]:
    """One for one, so that positions hold. Full-width commas and brackets stay, since they end a value."""
    table = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F) if chr(code) not in "，；（）"}
    table |= {zero + digit: ord("0") + digit for zero in (0x660, 0x6F0, 0x966, 0xE50) for digit in range(10)}
    return table | str.maketrans("İ\u3000\u00a0\u202f\u200c\r’،", "I     ',")


def _words(text: str) -> Iterator[tuple[str, int, int]]:
    for match in compiled(_WORD).finditer(text):
        is_bold = match[0].startswith("**") or match[0].endswith("**")
        word = match[0].rstrip(".").strip("*") if is_bold else match[0].rstrip(".")
        if len(word) >= 4 and not text.startswith("()", match.end()):
            start = match.start() + match[0].index(word)
            yield word, start, start + len(word)


def _quoted_value(sentence: Sentence) -> Iterator[tuple[int, int]]:
    """Quotes make a value of any words, in any script."""
    quoted = r"""(?<![A-Za-z])(?:"([^"\n]{3,})"|'([^'\n]{3,})'|「([^」\n]{3,})」|“([^”\n]{3,})”|« ?([^»\n]{3,})»)"""
    # The quote that closes "password" in JSON opens nothing.
    match = compiled(quoted).search(sentence.after, 1 if sentence.after.startswith(('"', "'")) else 0)
    if match and match.lastindex and sentence.sense is Sense.PASSWORD:
        value, gap = match[match.lastindex].strip(), sentence.after[: match.start()].lower()
        link = link_after(sentence.lead, gap)
        is_value = not is_placeholder(value) and (shape_of(value) > Shape.NONE or not value.isascii())
        if link >= Link.NEXT_TO and is_direct(gap) and is_value and not gap.endswith(("[", "(")):
            yield match.span(match.lastindex)


def _broken_value(sentence: Sentence) -> Iterator[tuple[int, int]]:
    """Straight after its label, a value may be in pieces or look harmless."""
    for sense, pattern in _BROKEN_VALUES:
        match = compiled(pattern).search(sentence.after[:100]) if sense is sentence.sense else None
        if match:
            gap = sentence.after[: match.start()].lower()
            link = link_after(sentence.lead, gap)
            is_prose = any(shape_of(word) is Shape.NONE for word in match[0].split() if word.isalpha())
            if link >= (Link.NEXT_TO if sense is Sense.PIN else Link.SAID) and is_direct(gap) and not is_prose:
                yield match.span()


def _password_of_pair(sentence: Sentence) -> Iterator[tuple[int, int]]:
    """In "login: admin / X", "admin/X" and "admin:X", the second is the password."""
    if sentence.sense not in (Sense.PASSWORD, Sense.LOGIN):
        return
    for match in compiled(_PAIR).finditer(sentence.after):
        user, value, gap = match["user"].lower(), match["value"].rstrip("."), sentence.after[: match.start()].lower()
        link = link_after(sentence.lead, gap)
        is_account = user in _ACCOUNTS or "@" in user
        is_said = link >= Link.NEXT_TO and is_direct(gap)
        shape = shape_of(value)
        if is_account and link >= Link.NEAR and not gap.endswith((" in ", " under ", " at ")):
            is_password = shape > Shape.NONE or value == user
        elif shape is Shape.WORD:
            is_password = is_said and " / " in match[0] and value.islower() and not is_ordinary(value)
        else:
            is_password = is_said and shape > Shape.NUMBER
        if is_password:
            yield match.start("value"), match.start("value") + len(value)


def _values_after(sentence: Sentence) -> Iterator[tuple[int, int]]:
    after = sentence.after
    for word, start, end in _words(after):
        shape = shape_of(word)
        continues_label = start == 0 and sentence.label[-1].isascii()
        if shape is Shape.NONE or continues_label:
            continue
        gap, rest = after[:start].lower(), after[end:]
        link = link_after(sentence.lead, gap)
        if shape is Shape.WORD:
            is_value = is_plain_password(sentence, word, link, gap, rest)
        else:
            # In "password web01: X", the first is the owner.
            is_value = is_enough(sentence, word, link, gap, rest) and not (
                shape is Shape.NAME and rest.startswith(": ")
            )
        if is_value:
            yield start, end


def _values_before(sentence: Sentence) -> Iterator[tuple[int, int]]:
    before = sentence.before
    for word, start, end in _words(before):
        shape = shape_of(word)
        if shape is Shape.NONE or end == len(before):
            continue
        gap = before[end:].lower()
        if shape is Shape.WORD and (sentence.sense is not Sense.PASSWORD or len(word) < 8):
            continue
        link = link_before(before[:start].lower(), gap, sentence.after[:30].lower())
        if shape is Shape.WORD:
            is_named = link is Link.SAID and compiled(r"[\"'`]? (?:is|as) (?:the|my|our) ").match(gap)
            is_value = bool(is_named) and word.islower() and not is_ordinary(word)
        else:
            is_value = is_enough(sentence, word, link, "", gap)
        if is_value:
            yield start, end


def _value_in_next_sentence(sentence: Sentence, following: str) -> Iterator[tuple[int, int]]:
    """As in "I changed the password. The new one is X"."""
    for word, start, end in _words(following):
        if sentence.sense in (Sense.PASSWORD, Sense.KEY) and shape_of(word) >= Shape.MIXED and not is_hash(word):
            gap = following[:start].lower()
            refers_back = compiled(r"\W*(?:it|it's|now|(?:the )?(?:new|current)(?: one| value)?)(?: is)?(?: now)?\W+")
            if refers_back.fullmatch(gap):
                yield start, end


def _sense_in_context(label: Label, lower: str) -> Sense | None:
    if lower.startswith("}", label.end):  # The end of a placeholder, such as ${DB_PASSWORD}.
        return None
    if label.sense is not Sense.CODE:
        return label.sense
    return Sense.PIN if compiled(prose.LOCKS).search(lower, max(0, label.start - 30), label.end + 30) else None


def _values_of(text: str, label: Label, sense: Sense, first: int, last: int) -> Iterator[tuple[int, int]]:
    """The spans of the label's values between `first` and `last`."""
    sentence_end = compiled(_SENTENCE_END)
    first = max((match.end() for match in sentence_end.finditer(text, first, label.start + 1)), default=first)
    stop = sentence_end.search(text, label.end, last)
    end = stop.start() if stop else last
    sentence = Sentence(text[first : label.start], text[label.start : label.end], text[label.end : end], sense)
    searches = [
        (label.end, _values_after(sentence)),
        (label.end, _quoted_value(sentence)),
        (label.end, _broken_value(sentence)),
        (label.end, _password_of_pair(sentence)),
        (first, _values_before(sentence)),
        (end, _value_in_next_sentence(sentence, text[end : min(last, end + 70)])),
    ]
    for offset, spans in searches:
        for start, stop_at in spans:
            yield offset + start, offset + stop_at


def _whole(text: str, end: int) -> int:
    """Where a value ends that goes on after a bracket, a comma or a colon, or beyond reach."""
    rest = compiled(r"(?a)[!-~]{0,400}[\w!#-&*+=?@^~]").match(text, end)
    return rest.end() if rest and text[end] not in "\"'`*" else end


def find_labelled_values(text: str) -> Iterator[tuple[str, int, int]]:
    if not text.isascii() or "\r" in text:
        text = text.translate(_plain_characters())
    lower = text.lower()
    labels = find_labels(text, lower)
    for index, label in enumerate(labels):
        if sense := _sense_in_context(label, lower):
            # A label reaches past only a few others, so that a text full of them is not read many times over.
            first = max(label.start - _REACH, labels[index - 2].end if index >= 2 else 0)
            last = min(label.end + _REACH, labels[index + 3].end if index + 3 < len(labels) else len(text))
            for start, end in _values_of(text, label, sense, first, last):
                yield _KINDS.get(sense, "key or token"), start, _whole(text, end)
