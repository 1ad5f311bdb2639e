"""Stopping another agent's call, once the hook has found that a stop may match it."""

from ..pools.catalog import locate
from ..session import why
from ..session.stops import judge, line_for_user, matching_stops, stops_of, text_for_model
from ..session.tool_calls import ToolCall
from .conversation import Conversation
from .hook_files import FolderCache


def _renew(cache: FolderCache, conversation: Conversation) -> None:
    """Store the folder's patterns, so that a call which matches none of them need not load the pools."""
    profile = conversation.profile
    patterns = set()
    deciding = conversation.deciding_files(cache.folder)
    for project in conversation.projects:
        for each in stops_of(profile, project):
            if conversation.visit.actor.may_read(each.entry):
                patterns.add(each.pattern)
        deciding.append(locate(profile, project).path)
    cache.put({"stops": sorted(patterns)}, deciding)


def stop(conversation: Conversation, call: ToolCall, cache: FolderCache) -> tuple[str, str]:
    """If a fact stops the call: the text for the model, and the line for the user."""
    if cache.get() is None:
        _renew(cache, conversation)
    profile = conversation.profile
    recipient = conversation.recipient(conversation.agent.hook_room)
    verdict = judge(profile, conversation.key, call, matching_stops(recipient, call))
    if conversation.session and conversation.projects:
        why.record_stops(profile, conversation.projects[0], conversation.session, conversation.agent.title, verdict)
    if not verdict.stopped:
        return "", ""
    return text_for_model(recipient, verdict.stopped), line_for_user(verdict.stopped)
