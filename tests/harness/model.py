"""A model on loopback that follows scripts and records what it is sent. As the proxy, it refuses all else."""

import json
import re
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .wire import FORMATS


def memory(**arguments):
    return ("memory", arguments)


def save(text, target="project"):
    return memory(action="add", target=target, content=text)


def read(path):
    return ("read_file", {"path": str(path)})


def shell(command):
    return ("terminal", {"command": command})


def _text(content):
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content or [])


def system_of(request):
    return _text(request.get("instructions") or request.get("system") or request["messages"][0]["content"])


def memory_tool_of(request):
    tools = [tool.get("function", tool) for tool in request.get("tools", [])]
    return next((tool for tool in tools if tool["name"] == "memory"), None)


def project_block(request):
    found = re.search(r"═+\nPROJECT MEMORY: .*?(?=\n\n|\Z)", system_of(request), re.DOTALL)
    return found and found[0]


def _last_result(request):
    last = (request.get("messages") or request["input"])[-1]
    content = last.get("output") or last["content"]
    if isinstance(content, list) and content[0].get("type") == "tool_result":
        content = content[0]["content"]
    return json.JSONDecoder().raw_decode(_text(content))[0]


def turn_page(*facts, tool=memory):
    """A step that answers the last page of past conversations with these facts."""

    def step(request):
        token = re.findall(r'after\\*": ?\\*"([0-9a-f]{12})', json.dumps(request))[-1]
        return tool(action="learn", after=token, operations=[{"action": "add", "content": each} for each in facts])

    return step


class Script:
    """One turn. Send `prompt` as the user's message; a step that is a function is called with the request."""

    def __init__(self, number, steps):
        self.prompt = f"Follow script-{number}."
        self.steps = list(steps)
        self.requests = []

    def next_step(self, request):
        self.requests.append(request)
        step = self.steps.pop(0) if self.steps else "Done."
        return (step(request) or "Done.") if callable(step) else step

    def seen(self, text, request=-1):
        """How often a request has the text, anywhere in it."""
        return json.dumps(self.requests[request]).count(json.dumps(text)[1:-1])

    @property
    def system(self):
        return system_of(self.requests[0])

    @property
    def said(self):
        """The user's message as the model got it."""
        return _text(self.requests[0]["messages"][-1]["content"])

    @property
    def session_id(self):
        return re.search(r"\d{8}_\d{6}_[0-9a-f]+", self.output.text)[0]

    @property
    def block(self):
        return project_block(self.requests[0])

    @property
    def project(self):
        return self.block and re.search(r"PROJECT MEMORY: (.*) \[", self.block)[1]

    @property
    def results(self):
        return [_last_result(request) for request in self.requests[1:]]


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def handle(self):
        """A program may exit while it asks in the background, as for a title. That is no fault to report."""
        with suppress(ConnectionError):
            super().handle()

    def do_HEAD(self):
        self.send_error(404)

    do_CONNECT = do_HEAD

    def do_GET(self):
        if self.path == "/page":
            self._send("text/html", self.server.page_text)
        else:
            self.send_error(404)

    def do_POST(self):
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        if len(body) < length:
            raise ConnectionAbortedError
        reply_in = FORMATS.get(re.split("[/:]", self.path.partition("?")[0])[-1])
        if reply_in is None or not self.path.startswith("/"):
            self.send_error(404)
            return
        request = json.loads(body)
        reply = reply_in(self.server.step_for(request, body.decode()), request.get("stream"))
        if isinstance(reply, list):
            names = [f"event: {event['type']}\n" if "type" in event else "" for event in reply]
            text = "".join(f"{name}data: {json.dumps(event)}\n\n" for name, event in zip(names, reply, strict=True))
            kind, text = "text/event-stream", text + ("data: [DONE]\n\n" if "choices" in reply[0] else "")
        else:
            kind, text = "application/json", json.dumps(reply)
        self._send(kind, text)

    def _send(self, kind, text):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())


class Model(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.scripts, self._numbering = [], threading.Lock()
        self.page_text = ""
        self.review = None  # The script for Hermes' background review, which writes its own prompt.
        self.learner = None  # The script for the runs of `learn`, which does so too.
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def script(self, *steps):
        with self._numbering:  # Several agents may start at once.
            self.scripts.append(Script(len(self.scripts), steps))
            return self.scripts[-1]

    def page(self, text):
        """Serve a web page, and return its address."""
        self.page_text = text
        return f"{self.url}/page"

    def step_for(self, request, text):
        messages = request.get("messages") or request.get("contents") or request["input"]
        said = json.dumps([message for message in messages if message.get("role") == "user"])
        numbers = re.findall(r"Follow script-(\d+)\.", said)
        if self.learner and request.get("tools") and "Learn from this project's past" in said:
            return self.learner.next_step(request)
        if not numbers or not request.get("tools"):  # Hermes asks for a title or a summary.
            return "A short summary."
        if "Review the conversation above" in text:
            return self.review.next_step(request) if self.review else "Nothing to save."
        return self.scripts[max(map(int, numbers))].next_step(request)  # A page of `learn` quotes earlier ones.

    def __deepcopy__(self, _):
        """A copy of a machine talks to the same model."""
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
