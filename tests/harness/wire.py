"""A scripted reply in each of four providers' formats. A step is a text, or a (tool name, arguments) pair."""

import json
from itertools import count

_ids = count(1)


def chat_completions(step, stream):
    message, reason = {"role": "assistant", "content": step}, "stop"
    if not isinstance(step, str):
        calls = []
        for index, (name, arguments) in enumerate(step if isinstance(step, list) else [step]):  # A list is one batch.
            function = {"name": name, "arguments": json.dumps(arguments)}
            calls.append({"index": index, "id": f"call_{next(_ids)}", "type": "function", "function": function})
        message, reason = {"role": "assistant", "content": None, "tool_calls": calls}, "tool_calls"
    usage = {"prompt_tokens": 10, "completion_tokens": 1, "total_tokens": 11}
    head = {"id": "scripted", "created": 0, "model": "scripted", "usage": usage}
    if not stream:
        return {**head, "choices": [{"index": 0, "message": message, "finish_reason": reason}]}
    return [
        {**head, "choices": [{"index": 0, "delta": message, "finish_reason": None}]},
        {**head, "choices": [{"index": 0, "delta": {}, "finish_reason": reason}]},
    ]


def anthropic_messages(step, stream):
    if isinstance(step, str):
        block, reason = {"type": "text", "text": step}, "end_turn"
        opening, delta = {**block, "text": ""}, {"type": "text_delta", "text": step}
    else:
        block, reason = {"type": "tool_use", "id": f"toolu_{next(_ids)}", "name": step[0], "input": step[1]}, "tool_use"
        opening, delta = {**block, "input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(step[1])}
    usage = {"input_tokens": 10, "output_tokens": 1}
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": "scripted", "usage": usage}
    if not stream:
        return {**message, "content": [block], "stop_reason": reason}
    return [
        {"type": "message_start", "message": {**message, "content": []}},
        {"type": "content_block_start", "index": 0, "content_block": opening},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    ]


def responses(step, stream):
    number = next(_ids)
    if isinstance(step, str):
        content = [{"type": "output_text", "text": step, "annotations": []}]
        item = {"type": "message", "id": f"msg_{number}", "role": "assistant", "content": content}
    else:
        ids = {"id": f"fc_{number}", "call_id": f"call_{number}"}
        namespace, _, name = step[0].rpartition("/")
        item = {"type": "function_call", **ids, "name": name, "arguments": json.dumps(step[1])}
        item |= {"namespace": namespace} if namespace else {}
    item["status"] = "completed"
    usage = {"input_tokens": 10, "output_tokens": 1, "total_tokens": 11}
    response = {"id": "resp_1", "object": "response", "status": "completed", "output": [item], "usage": usage}
    if not stream:
        return response
    return [
        {"type": "response.created", "response": {**response, "status": "in_progress", "output": []}},
        {"type": "response.output_item.added", "output_index": 0, "item": item},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": response},
    ]


def gemini(step, _):
    part = {"text": step} if isinstance(step, str) else {"functionCall": {"name": step[0], "args": step[1]}}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


FORMATS = {
    "completions": chat_completions,
    "messages": anthropic_messages,
    "responses": responses,
    "streamGenerateContent": gemini,
}
