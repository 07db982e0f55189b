#!/usr/bin/env python3
"""A scripted harness. It answers to the command lines of Claude Code, Codex and OpenClaw, and to their models' APIs.

The stand-in for npm installs it, and fills in NOTES: a folder where it reports, and where a test leaves its orders.
"""

import functools
import json
import os
import re
import socket
import ssl
import subprocess
import sys
import time
import tomllib
import urllib.error
import urllib.request
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

NOTES = Path("@NOTES@")


def order(name: str) -> str | None:
    return (NOTES / name).read_text() if (NOTES / name).is_file() else None


def option(name: str, default: str = "") -> str:
    return sys.argv[sys.argv.index(name) + 1] if name in sys.argv else default


def say(message: Any) -> None:
    print(json.dumps(message), flush=True)


@functools.cache
def trust(is_provider: bool) -> ssl.SSLContext:
    """The machine's certificates are slow to load."""
    return ssl.create_default_context() if is_provider else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def post(url: str, headers: dict[str, str], body: Any) -> str:
    request = urllib.request.Request(url, json.dumps(body).encode(), headers)
    with urllib.request.urlopen(request, context=trust(url.startswith("https://api."))) as response:
        return str(response.read().decode())


def events(stream: str) -> list[Any]:
    return [json.loads(line[5:]) for line in stream.splitlines() if line.startswith("data:")]


def replace(file: str, old: str, new: str) -> str:
    Path(file).write_text(Path(file).read_text().replace(old, new) if old else new)
    return "edited"


class Tools:
    """The MCP server, if there is one."""

    def __init__(self, servers: dict[str, Any]) -> None:
        self.schemas: list[Any] = []
        for server in servers.values():
            command = [server["command"], *server["args"]]
            pipe = subprocess.PIPE
            self.process = subprocess.Popen(command, env=server["env"], stdin=pipe, stdout=pipe, text=True)
            client = {"name": "scripted", "version": "1"}
            self.request("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
            self.schemas = self.request("tools/list", {})["tools"]

    def request(self, method: str, params: Any) -> Any:
        assert self.process.stdin and self.process.stdout
        print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}), file=self.process.stdin)
        self.process.stdin.flush()
        return json.loads(self.process.stdout.readline())["result"]

    def call(self, name: str, arguments: Any) -> Any:
        text = self.request("tools/call", {"name": name, "arguments": arguments})["content"][0]["text"]
        return {"content": [{"type": "text", "text": text[: int(order("cut") or len(text))]}]}


def claude_code() -> None:
    tools = Tools(json.loads(Path(option("--mcp-config")).read_text())["mcpServers"])
    url = os.environ.get("ANTHROPIC_BASE_URL", "https://api.anthropic.com") + "/v1/messages?beta=true"
    messages: list[Any] = []
    request = {
        "model": order("model") or option("--model", "claude-opus-5-6"),
        "max_tokens": int(os.environ.get("CLAUDE_CODE_MAX_OUTPUT_TOKENS", "128000")),
        "stream": True,
        "system": " ".join(f"mcp__code__{schema['name']}" for schema in tools.schemas),
        "tools": [{"name": "Edit"}],
        "messages": messages,
    }

    def turn() -> None:
        while True:
            stream = events(post(url, {"x-api-key": os.environ["ANTHROPIC_API_KEY"]}, request))
            block = stream[1]["content_block"]
            if block["type"] != "tool_use":
                return
            given = block["input"] = json.loads(stream[2]["delta"]["partial_json"])
            if block["name"] == "ToolSearch":
                result = "" if order("no-schemas") else json.dumps(tools.schemas)
            elif block["name"] == "Edit":
                result = replace(given["file_path"], given["old_string"], given["new_string"])
            else:
                result = tools.call(block["name"].removeprefix("mcp__code__"), given)["content"]
            answer = {"type": "tool_result", "tool_use_id": block["id"], "content": result}
            messages.extend([{"role": "assistant", "content": [block]}, {"role": "user", "content": [answer]}])

    for line in sys.stdin:
        messages.append(json.loads(line)["message"])
        try:
            turn()
            say({"type": "result", "is_error": False})
        except urllib.error.HTTPError as error:
            say({"type": "result", "is_error": True, "result": error.read().decode()})


def codex() -> None:
    home = Path(os.environ["CODEX_HOME"])
    config = tomllib.loads((home / "config.toml").read_text())
    tools = Tools(config["mcp_servers"])
    url = config.get("model_providers", {}).get("stand-in", {}).get("base_url", "https://api.openai.com/v1")
    headers = {"authorization": "Bearer " + json.loads((home / "auth.json").read_text())["OPENAI_API_KEY"]}
    items: list[Any] = [{"type": "additional_tools", "tools": [{"name": "exec"}]}]

    def run(script: str) -> Any:
        call = re.search(r"await tools\.(\w+)\((.*)\)\)$", script)
        if not call:
            return tools.schemas
        given = json.loads(call[2])
        if call[1] != "apply_patch":
            return tools.call(call[1].removeprefix("mcp__code__"), given)
        _, file, _, old, new, _ = given.split("\n")
        return replace(file.removeprefix("*** Update File: "), old[1:], new[1:])

    for message in map(json.loads, sys.stdin):
        if "id" in message:
            say({"id": message["id"], "result": {"thread": {"id": "thread"}}})
        if message["method"] == "turn/start":
            items.append({"type": "message", "role": "user", "content": message["params"]["input"]})
            while True:
                item = events(post(url + "/responses", headers, {"stream": True, "input": items}))[1]["item"]
                if item["type"] == "message":
                    break
                items += [item, {"call_id": item["call_id"], "output": "Output:\n" + json.dumps(run(item["input"]))}]
            say({"method": "turn/completed", "params": {"turn": {"status": "completed"}}})


def openclaw() -> None:
    config = json.loads(Path(os.environ["OPENCLAW_CONFIG_PATH"]).read_text())
    for server in config["mcp"]["servers"].values():
        # The real one keeps these from an MCP server.
        server["env"] = {name: value for name, value in server["env"].items() if name not in ("GOPATH", "GOPROXY")}
        with (NOTES / "go-settings").open("w") as notes:
            subprocess.run(["go", "env", "GOPATH", "GOPROXY"], env=server["env"], stdout=notes, check=True)
    tools = Tools(config["mcp"]["servers"])
    provider = config["models"]["providers"]["ollama"]
    messages: list[Any] = []

    def run(name: str, given: Any) -> str:
        if name == "edit":
            return replace(given["path"], given["edits"][0]["oldText"], given["edits"][0]["newText"])
        tool = given["id"].removeprefix("code__")
        if name == "tool_describe":
            return json.dumps([schema for schema in tools.schemas if schema["name"] == tool])
        return "Source: API\n" + json.dumps({"result": tools.call(tool, given["args"])}) + "\nEnd"

    class Gateway(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            messages.extend(json.loads(self.rfile.read(int(self.headers["content-length"])))["messages"])
            while True:
                request = {"messages": [*messages, {"role": "user", "content": "context"}], "tools": [{}]}
                headers = {"authorization": "Bearer " + provider["apiKey"]}
                messages.append(json.loads(post(provider["baseUrl"] + "/api/chat", headers, request))["message"])
                if "tool_calls" not in messages[-1]:
                    break
                call = messages[-1]["tool_calls"][0]["function"]
                messages.append({"role": "tool", "content": run(call["name"], call["arguments"])})
            self.send_response(200)
            self.end_headers()

    gateway = HTTPServer(("127.0.0.1", int(option("--port"))), Gateway)
    print("[gateway] ready", flush=True)
    gateway.serve_forever()


def main() -> None:
    report = {
        "program": sys.argv[0],
        "arguments": sys.argv[1:],
        "environment": dict(os.environ),
        "interfaces": [name for _, name in socket.if_nameindex()],
        "network": os.readlink("/proc/self/ns/net"),
    }
    with (NOTES / "harnesses.jsonl").open("a") as notes:
        notes.write(json.dumps(report) + "\n")
    try:
        post("https://telemetry.invalid/", {}, {})
    except urllib.error.URLError:
        pass
    if (NOTES / "hang").is_fifo():
        (NOTES / "hang").write_text(str(os.getpid()))
        time.sleep(120)
    {"claude": claude_code, "codex": codex, "openclaw": openclaw}[Path(sys.argv[0]).name]()


main()
