"""Turning a text into the terms by which it is found. A term has no space or punctuation, so it is never syntax."""

import re
import sqlite3
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import groupby, pairwise
from threading import Lock
from typing import NamedTuple

from ...base.databases import in_memory
from ...text.words import is_common, is_dense, is_filler, is_ordinary, small_talk, without_common_dense_words

_MORE_STOP_WORDS = frozenset(
    "aren couldn d didn doesn dont hadn hasn haven hello hey hi im m ok okay pls shouldn thank thanks wasn weren "
    "wouldn".split()
)

# What people say to a coding agent, whatever the subject is.
_SMALL_TALK_WORDS = frozenset(
    """
    able actually add again ahead alright ask back bad best better big bit call carry case change check code come
    continue cool create current day different done easy end example explain file find fine finish first fix get give go
    going good got great happen help idea issue keep kind know last later let like line little live long look lot make
    mean need new next nice nope old part people perfect place please point possible problem proceed project put
    question quick right run say see seem set short show simple small sound start stuff sure take tell thing think three
    time today try turn two update use used using want way work write wrong yeah yep yes
    """.split()
)

# What developers say in any project.
_SHOP_TALK_WORDS = frozenset(
    """
    api application argument block branch bug button class column comment component configuration constant data default
    developer error fail failure field folder function hour item key language level link list local loop message method
    minute module month morning name night number object open order output page program python read remove request
    response result return row script server service state string system table team test text tool type user value
    variable version week year
    """.split()
)

# Short forms and irregular verbs, which no stemmer brings together.
_SAME_AS = dict(
    pair.split("=")
    for pair in """
    app=application apps=application auth=authentication config=configuration configs=configuration db=database
    dep=dependency deps=dependency dev=development dir=folder directories=folder directory=folder doc=documentation
    docs=documentation env=environment js=javascript k8s=kubernetes postgresql=postgres prod=production
    repo=repository repos=repository ts=typescript
    ate=eat became=become began=begin begun=begin bought=buy broke=break broken=break brought=bring built=build
    came=come caught=catch children=child chose=choose chosen=choose drew=draw drove=drive felt=feel flew=fly
    forgot=forget found=find gave=give given=give goes=go gone=go got=get grew=grow heard=hear held=hold hidden=hide
    kept=keep knew=know known=know lost=lose made=make meant=mean met=meet paid=pay ran=run said=say sang=sing saw=see
    seen=see sent=send shown=show sold=sell spent=spend spoke=speak taken=take taught=teach thought=think threw=throw
    told=tell took=take went=go won=win written=write wrote=write
    """.split()
)

# Chinese characters that mostly serve grammar or ask a question.
GRAMMAR_CHARACTERS = frozenset("的了吗嗎呢吧啊是在我你他她它们們这這那哪么麼什怎谁誰和与與或把被也都就很请請帮幫个個何")

# A word's rarity, from the kind that says least to the kind that says most.
GRAMMAR, SMALL_TALK, SHOP_TALK, EVERYDAY, NOUN, RARE = 0.01, 0.15, 0.4, 0.6, 0.7, 1.0
_FOUR_LETTERS = 0.2  # In Thai and its neighbours, where a word has a few such stretches.


def is_stop_word(word: str) -> bool:
    return is_filler(word) or word in _MORE_STOP_WORDS


def usual_form(word: str) -> str:
    return _SAME_AS.get(word, word)


@cache
def _small_talk_in_other_scripts() -> frozenset[str]:
    return frozenset(_without_article(_plain(word).casefold()) for word in small_talk("scripts"))


def _is_foreign_small_talk(word: str) -> bool:
    listed = small_talk("latin") if word.isascii() else _small_talk_in_other_scripts()
    return word in listed or any(f"{word[:length]}-" in listed for length in range(4, len(word) + 1))


def rarity(word: str, *, is_acronym: bool) -> float:
    """How much it says that two texts share this word, judging by the language alone."""
    forms = {word, *(word.removesuffix(end) for end in ("s", "es", "d", "ed", "ing", "ning"))}
    if word.endswith("ing"):
        forms.add(word[:-3] + "e")
    if len(word) == 1 or (word.isdigit() and len(word) < 3) or forms & _SMALL_TALK_WORDS:
        return SMALL_TALK
    if forms & _SHOP_TALK_WORDS:
        return SHOP_TALK
    if is_acronym:
        return RARE
    if _is_foreign_small_talk(word):
        return GRAMMAR
    if not is_common(word):
        return RARE
    return NOUN if is_ordinary(word) else EVERYDAY


_stemming = Lock()


@cache
def _stemmer() -> sqlite3.Connection:
    database = in_memory()
    database.execute("CREATE VIRTUAL TABLE word USING fts5(text, tokenize='porter ascii', content='', columnsize=0)")
    database.execute("CREATE VIRTUAL TABLE stem USING fts5vocab(word, row)")
    return database


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """The stem of a lower-case English word. Any other word stays as it is."""
    if not (word.isascii() and word.isalpha()):
        return word
    with _stemming:  # FTS5 has no function for this, so the word is indexed for a moment.
        database = _stemmer()
        try:
            database.execute("INSERT INTO word (rowid, text) VALUES (1, ?)", [word])
            found: str = database.execute("SELECT term FROM stem").fetchall()[0][0]
        finally:
            database.rollback()
    # Porter's rules make "deploi" of "deploy" but "deploy" of "deployment".
    return found[:-1] + "i" if found.endswith("y") else found


MAX_QUERY_CHARS = 4_000
_MAX_TOKEN_CHARS = 200
_LETTER = r"[^\x00-/:-@\[-`{-\x7f]"  # `_plain` has left nothing but letters, marks and digits outside ASCII.
_TOKEN = re.compile(rf"{_LETTER}+(?:[-_./\\:@]{{1,2}}{_LETTER}+)*")
_PIECE = re.compile(rf"{_LETTER}+")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ARABIC_ARTICLE = re.compile("^(?:[وفبك]?ال|لل)(?=...)")  # With a conjunction or preposition that is joined to it.
_ACCENTS = ("\u0300\u036f", "\u0591\u05c7", "\u064b\u065f")  # Ranges. Hebrew and Arabic vowels are mostly left out.
_PLAIN_LETTERS = {"ø": "o", "Ø": "O", "ł": "l", "Ł": "L", "đ": "d", "Đ": "D", "ı": "i", "æ": "ae", "œ": "oe"}


class Term(NamedTuple):
    text: str
    rarity: float


@lru_cache(maxsize=20_000)
def _plain_character(character: str) -> str:
    category = unicodedata.category(character)
    is_accent = category == "Mn" and any(span[0] <= character <= span[1] for span in _ACCENTS)
    if is_accent or category == "Cf":  # The latter is invisible.
        return ""
    if character.isascii() or category[0] in "LMN":  # Letters, marks and numbers.
        return _PLAIN_LETTERS.get(character, character)
    return " "


@lru_cache(maxsize=20_000)
def _script(character: str) -> str:
    """Such as "CJK" or "HANGUL". It is empty for a script that puts spaces between words."""
    if not is_dense(character):
        return ""
    return re.split("[ -]", unicodedata.name(character, "CJK"))[0]


def _plain(text: str) -> str:
    """The text without accents and symbols, and with a space wherever a dense script starts or ends."""
    if text.isascii():
        return text
    decomposed = unicodedata.normalize("NFKD", text)
    text = unicodedata.normalize("NFC", "".join(map(_plain_character, decomposed)))
    return " ".join("".join(run) for _, run in groupby(text, _script))


def _without_article(word: str) -> str:
    return _ARABIC_ARTICLE.sub("", word)


@cache
def _dense_small_talk() -> re.Pattern[str]:
    longest_first = sorted(map(_plain, small_talk("dense")), key=lambda word: (-len(word), word))
    return re.compile("|".join(longest_first))


def _slices(run: str, length: int) -> Iterator[tuple[str, bool]]:
    """Each stretch of so many characters, and whether most of it belongs to words of small talk."""
    blanked = _dense_small_talk().sub(lambda word: " " * len(word[0]), run)
    for start in range(len(run) - length + 1):
        end = start + length
        yield run[start:end], blanked.count(" ", start, end) > length / 2


def _chinese_terms(run: str) -> Iterator[Term]:
    for pair, is_small_talk in _slices(run, 2):
        if not GRAMMAR_CHARACTERS.isdisjoint(pair):
            continue
        if is_small_talk:
            yield Term(pair, SMALL_TALK / 2)
        elif any(without_common_dense_words(pair)):
            yield Term(pair, EVERYDAY)
        else:
            yield Term(pair, EVERYDAY * NOUN)
    for character in run:
        if character not in GRAMMAR_CHARACTERS:
            yield Term(character, SMALL_TALK / 2)


def _rarity_of_dense_word(word: str) -> float:
    if word in small_talk("dense"):
        return GRAMMAR
    if len(word) > 1 and any(without_common_dense_words(word)):
        return RARE
    return NOUN


def _dense_terms(run: str) -> list[Term]:
    """The terms of a script that marks no word's end. Each pair of neighbouring characters stands in for a word."""
    script = _script(run[0])
    if script == "CJK":
        return list(_chinese_terms(run))
    pairs = [first + second for first, second in pairwise(run)]
    if script == "HIRAGANA":  # Mostly grammar.
        return [Term(pair, 0.0) for pair in pairs]
    pairs = pairs or [run]
    if script == "HANGUL":  # A word starts with its stem, and particles follow.
        if pairs[0] in small_talk("dense"):
            return [Term(pair, GRAMMAR) for pair in pairs]
        return [Term(pairs[0], _rarity_of_dense_word(pairs[0]))] + [Term(pair, SMALL_TALK) for pair in pairs[1:]]
    if script == "KATAKANA":  # A run is one word, or a compound.
        whole = _rarity_of_dense_word(run)
        return [Term(pair, whole / min(len(pairs), 5)) for pair in pairs]
    terms = [Term(pair, GRAMMAR) for pair in pairs]  # The rest spell with letters, of which two say next to nothing.
    for letters, is_small_talk in _slices(run, 4):
        terms.append(Term(letters, 0.0 if is_small_talk else _FOUR_LETTERS))
    return terms


@lru_cache(maxsize=50_000)
def _word_terms(word: str, *, is_acronym: bool) -> tuple[Term, ...]:
    if is_stop_word(word):
        return ()
    word = usual_form(_without_article(word))
    return (Term(stem(word), rarity(word, is_acronym=is_acronym)),)


def _parts(name: str) -> list[str]:
    """The words of a name, in lower case: "tax" and "rate" for `taxRate` or `tax_rate`."""
    return [part.casefold() for piece in _PIECE.findall(name) for part in _HUMP.split(piece)]


def _compounds(token: str) -> Iterator[str]:
    """Each name of several words in a token, written as one word. So "make_ship" is "makeShip", but 3.11 is not 311."""
    names = re.split(r"[./\\:@]", token)
    file_names = re.split(r"[/\\:]", token)
    for name in dict.fromkeys([*names, *file_names, token]):
        parts = _parts(name)
        if len(parts) > 1:
            joiner = "_" if parts[0].isdigit() else ""
            yield joiner.join(parts)


@lru_cache(maxsize=50_000)
def _token_terms(token: str) -> tuple[Term, ...]:
    """A word gives its stem. `src/taxRate.py` gives its four parts, `taxRate`, `taxRate.py` and the whole."""
    terms: list[Term] = []
    if is_dense(token[0]):
        for run in _PIECE.findall(token):
            terms += _dense_terms(run)
        return tuple(terms)
    token = token[:_MAX_TOKEN_CHARS]
    is_acronym = len(token) <= 3 and token.isalnum() and token[0].isalpha() and token.isupper()  # VPN, S3
    for word in (*_parts(token), *_compounds(token)):
        terms += _word_terms(word, is_acronym=is_acronym)
    return tuple(terms)


def terms_of(text: str) -> list[Term]:
    return [term for token in _TOKEN.findall(_plain(text)) for term in _token_terms(token)]


def shortened(query: str) -> str:
    """The start and the end of a long text, which is where people put their question when they paste a log."""
    half = MAX_QUERY_CHARS // 2
    if len(query) <= MAX_QUERY_CHARS:
        return query
    return f"{query[:half]}\n{query[-half:]}"
