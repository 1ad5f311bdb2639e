"""Making the bindings, chats and sessions of one pool use another."""

from collections.abc import Callable

from ..base.documents import M, Records, save
from ..base.errors import Unreadable
from ..pools.names import name_key
from ..pools.profile import Profile
from .bindings import Binding, bindings
from .sessions import Session, choices, sessions


def repoint(
    profile: Profile, old: str | None, new: str | None, skipped: list[Unreadable], only: list[str] | None = None
) -> list[str]:
    """Name the files that have changed. `new` is None for a deleted pool, and `old` for one that is restored.

    A record that cannot be read must not leave the job half done, so its error goes into `skipped`.
    """
    changed = []

    def rewrite(records: Records[M], pool_of: Callable[[M], str | None], revise: Callable[[M], M]) -> None:
        for path, record in records.items(skipped):
            file = f"{path.parent.name}/{path.name}"
            if name_key(pool_of(record) or "") == name_key(old or "") and (only is None or file in only):
                save(path, revise(record))
                changed.append(file)

    def revise_binding(binding: Binding) -> Binding:
        return binding.but(pool=new, answers=sorted({*binding.answers, name_key(new)}) if new else binding.answers)

    def revise_session(session: Session) -> Session:
        reason = session.reason if old and new else f"its pool was {'restored' if new else 'deleted'}"
        # Without `blocked`, a running session's next project fact would go to global.
        return session.but(project=new, reason=reason, frozen=None, blocked=new is None, root="")

    rewrite(bindings(profile), lambda binding: binding.pool, revise_binding)
    rewrite(choices(profile), lambda choice: choice.project, lambda choice: choice.but(project=new, deleted=not new))
    rewrite(sessions(profile), lambda session: session.project, revise_session)
    return changed
