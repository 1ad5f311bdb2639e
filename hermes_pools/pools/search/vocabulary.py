"""Which words a search ignores, which it takes for one another, and how much a shared word says."""

from ...base.words import is_common, is_filler, is_ordinary

_MORE_STOP_WORDS = frozenset(
    "aren couldn d didn doesn dont hadn hasn haven hello hey hi im m ok okay pls shouldn thank thanks wasn weren "
    "wouldn".split()
)

# What people say to a coding agent, whatever the subject is.
_SMALL_TALK_WORDS = frozenset(
    """
    able actually add ask back bad best better big bit call case change check code come create current day different
    done easy end example explain file find fine first fix get give go going good got great happen help idea issue keep
    kind know last later let like line little live long look lot make mean need new next nice old part people place
    please point possible problem project put question quick right run say see seem set short show simple small start
    stuff sure take tell thing think three time today try turn two update use used using want way work write wrong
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

# base/words.py counts these as common, since they would be poor names for a project. They do name a subject.
_SUBJECTS = frozenset(
    """
    airflow android angular ansible apache azure babel backup bazel cargo celery certificate changelog chrome
    cloudflare conda coverage cron debian django docker electron eslint fastapi figma firebase firefox firewall firmware
    flask flutter gitlab gradle grafana graphql helm heroku homebrew invoice jenkins jest jira jupyter kafka kotlin
    kubernetes lambda laravel maven migration mongo mongodb mysql netlify nginx numpy playwright pnpm podman poetry
    postgres prettier prisma prometheus pytest pytorch rails rebase redis redux refund replica rollback ruff safari
    sentry slack snapshot sqlite storybook stripe supabase svelte swagger tailscale tailwind terraform timezone vagrant
    vault vercel vite vitest webhook webpack xcode yarn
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
SMALL_TALK, SHOP_TALK, EVERYDAY, NOUN, RARE = 0.15, 0.4, 0.6, 0.7, 1.0


def is_stop_word(word: str) -> bool:
    return is_filler(word) or word in _MORE_STOP_WORDS


def usual_form(word: str) -> str:
    return _SAME_AS.get(word, word)


def rarity(word: str, *, is_acronym: bool) -> float:
    """How much it says that two texts share this word, judging by the language alone."""
    forms = {word, *(word.removesuffix(end) for end in ("s", "es", "d", "ed", "ing", "ning"))}
    if word.endswith("ing"):
        forms.add(word[:-3] + "e")
    if len(word) == 1 or (word.isdigit() and len(word) < 3) or forms & _SMALL_TALK_WORDS:
        return SMALL_TALK
    if forms & _SHOP_TALK_WORDS:
        return SHOP_TALK
    if is_acronym or forms & _SUBJECTS or not is_common(word):
        return RARE
    return NOUN if is_ordinary(word) else EVERYDAY
