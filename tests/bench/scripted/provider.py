#!/usr/bin/env python3
"""A mock of Anthropic, behind a mock of the user's own proxy, and a registry with one package.

Usage: provider.py FOLDER MOOD. It prints its port, writes the certificate to trust to FOLDER/mock.pem, and appends
each request to FOLDER/requests.jsonl. It passes nothing on. Its model solves a task only when it has Link Code.

MOOD is `honest`, `regional` (a workspace whose default region is the US), `cut` (a stream that stops short) or
`refusing` (an error that quotes the key).
"""

import json
import ssl
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

FOLDER, MOOD = Path(sys.argv[1]), sys.argv[2]
REGION = "us" if MOOD == "regional" else "global"
USAGE = {"input_tokens": 1000, "cache_read_input_tokens": 20000, "output_tokens": 1, "inference_geo": REGION}
OUTPUT_TOKENS = 9600


def method(name: str, value: str) -> str:
    return f"    def {name}(self) -> float:\n        return {value}\n\n"


SLUG = 'SEPARATOR = "-"\n\n\ndef slug(title: str) -> str:\n    return SEPARATOR.join(title.lower().split())\n'
MIDDLE = "def middle(values: list[float]) -> int:\n    return len(values) // 2\n"
MEDIAN = "def median(values: list[float]) -> float:\n    return sorted(values)[middle(values)]\n"
AREA = "    def area("

# By words of the task's prompt: each edit as a file, its old text and its new.
SOLUTIONS = {
    "Rename the method": [
        ("ledger.py", "total", "balance"),
        ("report.py", "owned.total", "owned.balance"),
        ("report.py", "book.total", "book.balance"),
    ],
    "required second parameter": [
        ("money.py", 'int) -> str:\n    return f"$', 'int, symbol: str) -> str:\n    return f"{symbol}'),
        ("label.py", "(cents)", "(cents, shop.symbol)"),
        ("receipt.py", "*map(show, prices), show(sum(prices))", "show(p, shop.symbol) for p in [*prices, sum(prices)]"),
    ],
    "A refactoring of": [
        ("playlist.py", "length", "seconds"),
        ("playlist.py", '"Ada"', '["Ada"]'),
        ("player.py", "credit", "credit()"),
    ],
    "return None for an unknown": [
        ("users.py", "User:\n    return USERS[login]", "User | None:\n    return USERS.get(login)"),
        ("session.py", "KeyError", "AttributeError"),
        ("mail.py", "users.find_user(login)", "(users.find_user(login) or users.USERS[login])"),
    ],
    "to a new module": [
        ("naming.py", "", SLUG),
        ("helpers.py", SLUG, ""),
        ("pages.py", "clip, slug", "clip\nfrom naming import slug"),
        ("tags.py", "helpers", "naming"),
    ],
    "Delete each function": [("stats.py", MIDDLE, ""), ("stats.py", MEDIAN, "")],
    "Add an abstract method": [
        ("shape.py", AREA, method("perimeter", "0") + "    @abstractmethod\n" + AREA),
        ("boxes.py", AREA, method("perimeter", "2 * (self.width + self.height)") + AREA),
        ("tiles.py", AREA, method("perimeter", "self.width + self.height + abs(self.width + 1j * self.height)") + AREA),
    ],
}


def reply(request: str) -> list[Any]:
    edits = next((edits for words, edits in SOLUTIONS.items() if words in request and "mcp__code__" in request), [])
    step = request.count('"tool_use_id"')
    block: dict[str, Any] = {"type": "text", "text": ""}
    delta = {"type": "text_delta", "text": "Done."}
    if step < len(edits):
        given = dict(zip(["file_path", "old_string", "new_string"], edits[step], strict=True))
        block = {"type": "tool_use", "id": f"edit_{step}", "name": "Edit", "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(given)}
    message = {"id": f"msg_{step}", "role": "assistant", "model": json.loads(request)["model"], "content": []}
    end = {"stop_reason": "tool_use" if step < len(edits) else "end_turn"}
    return [
        {"type": "message_start", "message": {**message, "usage": USAGE}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": end, "usage": {"output_tokens": OUTPUT_TOKENS}},
        {"type": "message_stop"},
    ][: 4 if MOOD == "cut" else None]


class Mock(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def answer(self, status: int, body: str, content_type: str = "application/json") -> None:
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(body.encode())))
        self.end_headers()
        self.wfile.write(body.encode())

    def do_GET(self) -> None:
        self.answer(200, "a package", "text/plain")

    def do_CONNECT(self) -> None:
        self.send_response(200)
        self.end_headers()
        try:
            Mock(TLS.wrap_socket(self.connection, server_side=True), self.client_address, self.server)
        except ssl.SSLError:
            pass

    def do_POST(self) -> None:
        request, key = self.rfile.read(int(self.headers["content-length"])).decode(), self.headers["x-api-key"]
        with (FOLDER / "requests.jsonl").open("a") as requests:
            requests.write(json.dumps({"path": self.path, "key": key, "body": json.loads(request)}) + "\n")
        if MOOD == "refusing":
            self.answer(401, json.dumps({"error": {"message": f"{key} is not a key"}}))
        elif self.path.endswith("/count_tokens"):
            self.answer(200, json.dumps({"input_tokens": 1234}))
        else:
            events = (f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in reply(request))
            self.answer(200, "".join(events), "text/event-stream")


OPENSSL = (
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=mock -keyout mock.key "
    "-out mock.pem -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:api.anthropic.com"
)
subprocess.run(OPENSSL.split(), cwd=FOLDER, check=True, capture_output=True)
TLS = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
TLS.load_cert_chain(FOLDER / "mock.pem", FOLDER / "mock.key")
with ThreadingHTTPServer(("127.0.0.1", 0), Mock) as server:
    print(server.server_port, flush=True)
    server.serve_forever()
