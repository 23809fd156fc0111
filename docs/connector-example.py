#!/usr/bin/env python3
"""A connector whose chat service is a folder. connectors.md has the protocol.

chat/ann/hello.txt is a message from ann, and replies go to chat/ann/replies.log.
For a real service, rewrite listen, send and act.
"""
import json
import queue
import sys
import threading
import time
from pathlib import Path
from typing import Any

Line = dict[str, Any]
ROOT = Path("chat")
acks: queue.Queue[Line] = queue.Queue()
printing = threading.Lock()


def say(**line: Any) -> None:
    with printing:
        print(json.dumps(line), flush=True)


def listen() -> None:
    """Offers each message until it is acknowledged, and only then the next."""
    while True:
        for path in sorted(ROOT.glob("*/*.txt")):
            try:
                written, text = path.stat().st_mtime_ns, path.read_text("utf-8-sig", "replace")
                if not text or len(text) > 50_000:  # still being written, or too long for a line
                    continue
                say(type="message", id=f"{path.name}@{written}", conversation=path.parent.name, text=text)
                ack = acks.get()
                if ack.get("retry"):
                    time.sleep(5)
                    break
                path.replace(path.with_suffix(".refused" if "error" in ack else ".taken"))
            except OSError as error:
                print(error, file=sys.stderr)
        time.sleep(0.2)


def send(line: Line) -> str:
    if line["conversation"] not in [folder.name for folder in ROOT.iterdir()]:
        raise ValueError("there is no such conversation")
    if "thread_id" in line or "reply_to" in line:
        raise ValueError("there are no threads or replies here")
    with open(ROOT / line["conversation"] / "replies.log", "a", encoding="utf-8") as log:
        print(line["text"], file=log)
    return ""


def act(line: Line) -> str:
    # A visitor's session names its conversation, and must reach no other.
    folder = ROOT / line.get("conversation", "")
    (folder / "topic").write_text(line["arguments"]["topic"], "utf-8")
    return "The topic is set."


def main() -> None:
    schema = {"type": "object", "properties": {"topic": {"type": "string"}}, "required": ["topic"]}
    hello: Line = {"name": "folder", "capabilities": ["receive", "send_text"],
                   "actions": [{"name": "set_topic", "description": "Set the chat's topic", "schema": schema}]}
    if "--describe" in sys.argv:
        text = {"text": True, "file_media_types": []}
        hello["content_capabilities"] = {"receive": {"via": "listen", **text}, "send": text}
    say(type="hello", protocol=1, **hello)
    for line in map(json.loads, sys.stdin.buffer):  # until agent closes it
        if line["type"] == "listen":
            threading.Thread(target=listen, daemon=True).start()
        elif line["type"] == "ack":
            acks.put(line)
        elif line["type"] in ("send", "action"):
            try:
                say(type="result", id=line["id"], text=(send if line["type"] == "send" else act)(line))
            except (OSError, ValueError) as error:
                say(type="result", id=line["id"], error=str(error))


if __name__ == "__main__":
    main()
