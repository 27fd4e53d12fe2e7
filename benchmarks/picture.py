"""Draw Block Kit JSON as a page of HTML, roughly as Slack would, to see how a reply looks.

python -m benchmarks.picture "What did Hana promise?" > reply.html    # From the demo's chat
python -m benchmarks.picture payload.json > reply.html                # Any message, modal or Home tab
chromium --headless --screenshot=docs/demo.png --window-size=900,590 --force-device-scale-factor=2 reply.html
"""

import html
import json
import re
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from bot.chat.commands.own_view import not_my_view
from bot.chat.questions import to_view
from bot.cli.demo import CHAT
from bot.cli.writing import annotate_waiting
from bot.config import Settings
from bot.engine import Engine
from bot.importers.plain import import_file
from bot.slack.api import Json
from bot.slack.blocks import to_message
from memory.query.anchor import Asking

STYLE = """
body { font: 15px/1.47 Lato, sans-serif; color: #1d1c1d; margin: 16px 20px; background: white }
article { display: grid; grid-template-columns: 36px 1fr; gap: 8px; margin-bottom: 14px }
.avatar { height: 36px; border-radius: 8px; color: white; font: 900 18px/36px Lato; text-align: center }
.section, .actions { display: flex; gap: 8px; margin: 4px 0 8px; align-items: start }
.section > span { flex: 1 } .context { font-size: 13px; color: #616061; margin: 4px 0 8px }
h3 { font-size: 18px; margin: 8px 0 } hr { border: 0; border-top: 1px solid #ddd; margin: 14px 0 }
a { color: #1264a3 } mark { background: #e8f5fa; color: #1264a3 }
button { font: 700 13px Lato; background: none; border: 1px solid #bbb; border-radius: 4px; padding: 5px 9px }
.danger { color: #e01e5a } .thumbs { filter: grayscale(1); opacity: .6; letter-spacing: 8px }
"""


def to_page(messages: Iterable[str]) -> str:
    return f"<!doctype html><meta charset=utf-8><style>{STYLE}</style>{''.join(messages)}"


def from_bot(payload: Json) -> str:
    return _message("Sayso", "#2f6f5e", "".join(map(_drawn, payload["blocks"])))


def from_asker(question: str) -> str:
    return _message("Marta", "#b5603a", f"<mark>@Sayso</mark> {html.escape(question)}")


def _message(name: str, colour: str, body: str) -> str:
    avatar = f"<div class=avatar style=background:{colour}>{name[0]}</div>"
    return f"<article>{avatar}<div><b>{name}</b><div>{body}</div></div></article>"


def _drawn(node: Json) -> str:
    match node["type"]:
        case "plain_text":
            return html.escape(node["text"])
        case "mrkdwn":  # It comes escaped.
            text = re.sub(r"<[^|>]+\|([^>]+)>", r"<a>\1</a>", node["text"])
            return re.sub(r"\*(?!\u200b)(.+?)\*", r"<b>\1</b>", text).replace("\n", "<br>")
        case "section":
            beside = _drawn(node["accessory"]) if "accessory" in node else ""
            return f"<div class=section><span>{_drawn(node['text'])}</span>{beside}</div>"
        case "header":
            return f"<h3>{_drawn(node['text'])}</h3>"
        case "divider":
            return "<hr>"
        case "button":
            return f"<button class='{node.get('style', '')}'>{_drawn(node['text'])}</button>"
        case "feedback_buttons":
            return "<span class=thumbs>👍👎</span>"
    return f"<div class={node['type']}>{''.join(map(_drawn, node['elements']))}</div>"


def _asked_of_the_demo(questions: Iterable[str]) -> Iterator[str]:
    """Its fast replies. The chat is from a file, so its messages are lent an address to link to."""
    with tempfile.TemporaryDirectory() as folder, Engine(Settings(data=Path(folder))) as engine:
        import_file(engine.memory, CHAT)
        annotate_waiting(engine)
        for question in questions:
            answer = engine.ask(engine.memory.operator_audience(), question, Asking())
            view = to_view(answer, engine.settings.timezone)
            linked = {id_: replace(one, url="https://slack.example/") for id_, one in view.sources.items()}
            view = replace(view, sources=linked, buttons=not_my_view(answer), rated_as=answer.anchor.kind)
            yield from_asker(question) + from_bot(to_message(view))


if __name__ == "__main__":
    files = [Path(one) for one in sys.argv[1:] if one.endswith(".json")]
    payloads = (from_bot(json.loads(file.read_text(encoding="utf-8"))) for file in files)
    sys.stdout.write(to_page(payloads if files else _asked_of_the_demo(sys.argv[1:])))
