"""Relays tool calls to an MCP server through the official Python client, which validates every reply.

Usage: official.py auto|legacy SERVER...

Each line of stdin is {"name": ..., "arguments": ...}. The first line of stdout describes the session, and each later
line is a call's result, with the progress messages that came before it under "progress".
"""

import json
import sys
from typing import Any

import anyio
import mcp
from mcp.client.stdio import StdioServerParameters, stdio_client


def say(message: dict[str, Any]) -> None:
    print(json.dumps(message), flush=True)


async def call(client: mcp.Client, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    reports: list[str | None] = []

    async def note(progress: float, total: float | None, message: str | None) -> None:
        reports.append(message)

    result = await client.call_tool(name, arguments, progress_callback=note)
    return {**result.model_dump(mode="json", by_alias=True, exclude_none=True), "progress": reports}


async def relay(mode: str, command: list[str]) -> None:
    server = StdioServerParameters(command=command[0], args=command[1:])
    async with mcp.Client(stdio_client(server), mode=mode) as client:
        tools = (await client.list_tools()).tools
        say({"revision": client.protocol_version, "tools": [tool.name for tool in tools]})
        while line := await anyio.to_thread.run_sync(sys.stdin.readline):
            say(await call(client, **json.loads(line)))


if __name__ == "__main__":
    anyio.run(relay, sys.argv[1], sys.argv[2:])
