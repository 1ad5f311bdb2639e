"""Where an entry names a project.

The matcher that sessions use is wary, since it reads chat. A note is terser, and has paths from other machines, so
triage accepts some more forms.
"""

import re
from collections.abc import Sequence

from ..projects.mentions import Mentions, Occurrence, ProjectWord, Strength
from ..text.words import is_dense, is_filler, is_ordinary

# Words that name a file, a folder, a target or a tool in many projects.
_STOCK = frozenset(
    """
    action admin agent all android api app application archive asset audit auth backend backup base bench benchmark
    bin blog bootstrap bot build bundle cache cd changelog chart check ci clean cli client cmd code codeowner common
    commit compile component compose conf config configuration conftest constant contributing controller core cov
    coverage cron dashboard data database db debug default demo dep deploy deployment desktop dev development dist doc
    document down download e2e editorconfig entrypoint env environment example export feature file fix fixture fmt
    format front frontend gen generate gitattribute gitignore global handler help helper home hook i18n image import
    include index infra init install integration internal ios issue job layout lib license lint local lock log main
    makefile manage manifest media memory middleware migrate migration mobile mod model module music new note out
    output package page photo pkg plan plugin pre prepare preview prod production project prompt public publish pull
    push pyproject readme release repo report request requirement research reset resource restart route run sample
    sandbox schema script secret security seed serve server service setting setup shared shell site skill soul source
    spec src staging start static status stop style sum sync task temp template test tmp todo tool tsconfig type
    typecheck ui unit up update url user util validate vendor venv verify version video view watch web website work
    worker workflow workspace

    account background calendar communication contact context email family finance goal hardware health homelab host
    language laptop lesson machine network personal preference reminder schedule software system timezone tip travel

    ansible apache astro aws babel bash biome bun caddy cargo chrome claude codex cursor deno discord django docker
    dockerfile emacs eslint eslintrc firefox flask gemfile gemini git github gitlab go gradle grafana helm hermes java
    jest justfile k8s kubernetes linux make mypy neovim next nginx nix node notion npm nvim nvmrc obsidian ollama
    playwright pnpm poetry postgres prettier prettierrc prisma pytest python rails react redis ruby ruff rust slack
    ssh swift tailwind telegram terraform tmux tox uv vim vite vitest vscode vue webpack yarn zsh
    """.split()
)


def is_stock(word: str) -> bool:
    return word.lower() in _STOCK or word.lower().removesuffix("s") in _STOCK


def distinctive_words(name: str) -> list[str]:
    """The words of a path or a target that few projects use: "buoys" in scripts/seed-buoys.py."""
    without_ending = re.sub(r"(?<=\w)\.\w{1,7}\Z", "", name)
    return [word for word in re.findall(r"[^\W_]{3,}", without_ending.lower()) if not is_stock(word)]


_LOOK_AROUND = 200
_PATH_BEFORE = re.compile(r"[\w.~$:@/\\-]*")  # Matched against the reversed text.
_CODE_FOLDER = re.compile(
    r"projects?|code|repos?|repositories|dev|develop(?:er|ment)|src|work|workspaces?|git(?:hub|lab)?|sites|apps|www"
    r"|srv|opt|clients|项目|專案"
)
_HOME = re.compile(r"(?:~|\$home|/root|/home/[^/]+|(?:[a-z]:|/mnt/[a-z])?/users/[^/]+|[a-z]:)/")
_NOT_A_CHECKOUT = re.compile(r"/(?:\.(?!hermes/(?:workspace|projects)/)|(?:var/log|tmp|usr|node_modules|skills)/)")
_FORGE = re.compile(r"(?:github|gitlab|bitbucket|codeberg|gitee|gitea|git)\.[\w.]+[:/][\w.-]+/\Z")
_OWNER = re.compile(r"[\w-]+/")
_ABOUT_A_REPOSITORY = re.compile(
    r"\b(?:[PM]Rs?|pull requests?|repo|repository|issues|github|gitlab|fork|branch(?:es)?|CI|upstream)\b"
    r"|仓库|倉庫",
    re.IGNORECASE,
)
_OPENING = re.compile(r"\W*(?:(?:in|for|on|re|project|repo) )?[`*\"']*", re.IGNORECASE)
_WORD_BEFORE = re.compile(r"(?<![\w'])(?!(?:an?|my|his|her|their|your) )[a-z][\w']*,? \Z")
_KIND_BEFORE = re.compile(
    r"(?:\b(?:project|repo|proyecto|projeto|projet|projekt|progetto|проект\w{0,2}) |项目 ?|專案 ?)\Z", re.IGNORECASE
)
_LABEL_AFTER = re.compile(r"[`*\]]*(?::| [—–-] | \([~/])")
# "Beacon runs" and "Beacon's", but not "Beacon signals are".
_PREDICATE_AFTER = re.compile(
    r"[`*]*(?:'s | (is|has|was|must|should|now|still|v?\d[\d.]*|[a-z]{2,}(?:[^s]s|ed))\b"
    r"(?! (?:are|were|should|must|go|need|come)\b))"
)
_PART_AFTER = re.compile(
    r"[`*]* (?:app|api|backend|frontend|server|service|cli|ui|db|database|schema|config|ci|e2e|staging|prod|production"
    r"|dev|deployment|(?:test|build|deploy|release|run|serve|export|import|log|migration|sync)s?)\b",
    re.IGNORECASE,
)
_ARTICLE_BEFORE = re.compile(r"\b(?:the|our|that) \Z", re.IGNORECASE)
_NEXT_WORD = re.compile(r" (\w+)")
_HERMES = re.compile(r"hermes(?:[-_ ]?agent)?", re.IGNORECASE)
_CHECKOUT_AFTER = re.compile(r"`? ?(?:repo|project|fork|checkout|codebase|branch|PR|test|仓库|项目)", re.IGNORECASE)
_PREPOSITION_BEFORE = re.compile(r"\b(?:in|for|on) `?\Z", re.IGNORECASE)
_CLAUSE_ENDS = re.compile(r"`?(?:[,:;]|\.(?: |\Z)|\Z| (?:is|are|must|should|needs?)\b)")
# Names that are made from a project's: tide-watch.service, tide_watch_dev, tidewatch.example.com.
_SUFFIX = re.compile(
    r"(?<=\w)(?:[-_](?=(?:db|postgres|redis|prod|staging|dev|test|worker|backup|specific|related)\b)"
    r"|\.(?=(?:service|timer|db|sqlite3?|git|log|com|org|net|io|dev|app|[\w-]{1,40}\.[a-z]{2,7})\b))"
)


class Naming:
    def __init__(self, terms: Sequence[ProjectWord]) -> None:
        self._mentions = Mentions(terms)
        origins = [term for term in terms if term.kind == "origin" and "/" in term.text]
        self._with_origin = {term.project for term in origins}
        self._repository_owners = {term.text.partition("/")[0].lower() for term in origins}

    def occurrences(self, text: str) -> list[Occurrence]:
        """Every place that may name a project, in order. The text must be in the normal form NFKC."""
        found = [each._replace(strength=self._strength(each, text)) for each in self._mentions.occurrences(text)]
        if any(each.strength is Strength.SURE for each in found):
            return found
        # Each suffix is cut off by a space in place of its hyphen or dot, so positions stay the same.
        in_longer_names = [
            each
            for each in self._mentions.occurrences(_SUFFIX.sub(" ", text))
            if each.strength is Strength.SURE
            and not is_ordinary(each.term.text)
            and not _HERMES.fullmatch(each.term.text)
        ]
        return sorted([*found, *in_longer_names], key=lambda each: each.start)

    def _strength(self, found: Occurrence, text: str) -> Strength:
        before = text[max(0, found.start - _LOOK_AROUND) : found.start]
        after = text[found.end : found.end + _LOOK_AROUND]
        is_in_a_path = before.endswith(("/", "\\"))
        if _HERMES.fullmatch(found.term.text) and not is_in_a_path:
            # Whoever has a clone of Hermes still has far more notes about using it.
            return Strength.SURE if _CHECKOUT_AFTER.match(after) else Strength.FAINT
        if found.strength is Strength.SURE or found.term.kind == "path":
            return found.strength
        if is_in_a_path:
            is_sure = self._is_its_address(found.term, before, after)
        else:
            is_sure = _is_used_as_a_name(text[found.start : found.end], found.term, before, after)
        return Strength.SURE if is_sure else found.strength

    def _is_its_address(self, term: ProjectWord, before: str, after: str) -> bool:
        """Whether a name after a slash is the project's repository, or its folder on some machine."""
        run = _PATH_BEFORE.match(before[::-1])
        parent = (run[0] if run else "")[::-1].replace("\\", "/").lower()
        is_distinctive = not is_ordinary(term.text)
        is_on_a_forge = bool(_FORGE.search(parent))
        if is_on_a_forge or _OWNER.fullmatch(parent):
            owner = re.split("[:/]", parent)[-2]
            if owner in self._repository_owners:
                return True
            if is_stock(owner) or (after.startswith("/") and not is_on_a_forge):
                return False  # A folder, as in src/core.
            is_a_repository = is_on_a_forge or bool(_ABOUT_A_REPOSITORY.search(f"{before} {after}"))
            # Many owners have a "core". If this project's owner is known, another owner's "core" is not meant.
            return is_distinctive or (is_a_repository and term.project not in self._with_origin)
        if not re.match(r"[~/$]|[a-z]:/", parent) or _NOT_A_CHECKOUT.search(parent):
            return False
        folders = parent.split("/")[:-1]
        is_code = [bool(_CODE_FOLDER.fullmatch(folder)) for folder in folders]
        is_among_projects = is_code[-1] and not any(is_code[:-2])
        home = _HOME.match(parent)
        is_near_home = home is not None and parent[home.end() :].count("/") <= 1
        return is_distinctive or is_among_projects or (is_near_home and not is_stock(term.text))


def _reads_as_a_subject(after: str) -> bool:
    """Whether the words after it fit a name: "Beacon backend" and "Beacon stores", but not "Beacon pages"."""
    verb = _PREDICATE_AFTER.match(after)
    is_labelled = _LABEL_AFTER.match(after) or after.startswith(" (")
    return bool(is_labelled or _PART_AFTER.match(after) or (verb and not is_stock(verb[1] or "")))


def _is_used_as_a_name(word: str, term: ProjectWord, before: str, after: str) -> bool:
    """Whether an ordinary word, such as "beacon", stands where only a name would."""
    opens = bool(_OPENING.fullmatch(before))
    if is_stock(term.text):
        return opens and word == term.text and bool(_LABEL_AFTER.match(after))
    if _KIND_BEFORE.search(before):
        return True
    if is_dense(word):
        return opens and (len(word) > 2 or after.startswith((":", "的")))
    if before.endswith("`") and after.startswith("`"):
        return True
    if not is_ordinary(term.text) and _ARTICLE_BEFORE.search(before) and (following := _NEXT_WORD.match(after)):
        return not is_filler(following[1])  # "The quillon scheduler", but not "the kiln on Sundays".
    if opens and _reads_as_a_subject(after):
        return True  # As a noun, it would have an article.
    if word[0].isupper() and _WORD_BEFORE.search(before):
        return not re.match(r" [A-Z][a-z]", after)  # "Beacon Street" is another name.
    return bool(_PREPOSITION_BEFORE.search(before) and _CLAUSE_ENDS.match(after))
