"""Stopping another agent's call, once the hook has found that a stop may match it."""

from ..pools.catalog import locate
from ..session import why
from ..session.stops import Verdict, stop_call, stops_of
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

    def record(verdict: Verdict) -> None:
        if conversation.session and conversation.projects:
            project = conversation.projects[0]
            why.record_stops(conversation.profile, project, conversation.session, conversation.agent.title, verdict)

    return stop_call(conversation.recipient(conversation.agent.hook_room), conversation.key, call, record)
