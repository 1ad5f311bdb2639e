"""Converting a bridge that release 0.1.0 set up. It gets consent to what it has published, and to nothing more."""

from ..base.errors import PoolsError
from ..base.git import Git
from ..pools.profile import Profile
from .consent import new_consent
from .settings import Bridge, bridged_repository
from .settings_editing import replace_bridge
from .state import Consent, State, bridge_lock, read_state, save_state

# Releases 0.2.0 and 0.3.0 gave such a bridge a consent in which this key is false.
_SELECTS_BY_TYPE = "typed_topics"
# As the first of the patterns in `topics`, this lets the others select a note by its name alone.
_BY_NAME_ALONE = "!*"


def _can_be_converted(bridge: Bridge, state: State) -> bool:
    """Release 0.1.0 recorded only the repository's origin. Without that, the bridge waits for `bridge init`."""
    if state.consent:
        return dict(state.consent).get(_SELECTS_BY_TYPE) is False
    return bool(state.origin) and state.origin == bridged_repository(bridge).origin


def _consent(profile: Profile, bridge: Bridge, state: State) -> Consent:
    if state.consent:
        return Consent(**state.consent.model_dump(exclude={_SELECTS_BY_TYPE}))
    published = [each.pool for each in state.pools.values() if each.links or each.proposed]
    return new_consent(profile, bridge, Git(bridge.root), branch_was_chosen=True).with_changes(projects=published)


def converted(profile: Profile, bridge: Bridge) -> Bridge:
    """The bridge, after converting it if it is an old one. The caller does not hold its lock."""
    if not _can_be_converted(bridge, read_state(profile, bridge)):
        return bridge
    with bridge_lock(bridge):
        narrowed = bridge
        if bridge.topics[:1] != [_BY_NAME_ALONE]:
            narrowed = bridge.with_changes(topics=[_BY_NAME_ALONE, *bridge.topics])
        state = read_state(profile, bridge)
        consent = _consent(profile, bridge, state)
        try:
            replace_bridge(profile, bridge, narrowed)  # First, so that a crash in between widens nothing.
        except PoolsError:  # A plugin may lack the library for that. Its sync must go on, so each run converts anew.
            consent = Consent.model_validate({**consent.model_dump(), _SELECTS_BY_TYPE: False})
        save_state(profile, bridge, state.with_changes(consent=consent))
    return narrowed
