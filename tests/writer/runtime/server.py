"""A loopback OpenAI-compatible server that gives scripted responses."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HANG_UP = None
SILENCE = "silence"  # Until the client hangs up.


def completion(text, finish_reason="stop", **more):
    return 200, {"choices": [{"message": {"content": text} | more, "finish_reason": finish_reason}]}


def refusal(message, **more):
    return 400, {"error": {"message": message, "type": "invalid_request_error"} | more}


def like_openai_reasoning(body):
    """It reasons unseen, within the limit, and refuses three fields."""
    if "max_tokens" in body:
        return refusal("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    if body.get("temperature", 1) != 1:
        return refusal("Unsupported value: 'temperature' does not support 0 with this model.")
    if "chat_template_kwargs" in body:
        return refusal("Unknown parameter: 'chat_template_kwargs'.")
    return completion("Ines") if body["max_completion_tokens"] > 500 else completion("", "length")


def like_vllm_with_an_open_thought(body):
    """The template has written <think>, so the reasoning arrives as content, with no opening tag."""
    if body.get("reasoning_effort", "low") not in ("low", "medium", "high"):
        return refusal("{'loc': ('body', 'reasoning_effort'), 'msg': \"Input should be 'low'\"}")
    if body.get("chat_template_kwargs") == {"enable_thinking": False}:
        return completion("Ines")
    thought = "Bram could be the one.\nOr else"
    return completion(f"{thought}</think>Ines") if body["max_tokens"] > 500 else completion(thought, "length")


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers, body))
        response = self.server.responses.pop(0) if self.server.responses else self.server.otherwise
        if callable(response):
            response = response(body)
        if response is SILENCE:
            self.rfile.read(1)
            self.server.abandoned.set()
        if response is HANG_UP or response is SILENCE:
            return
        status, payload, *headers = response
        self.send_response(status)
        for header in headers:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(payload if isinstance(payload, bytes) else json.dumps(payload).encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def endpoint_server():
    """Yield a server with a `url`, a list of `responses` to fill, and the `requests` that it got.

    A response is (status, payload, *headers), HANG_UP, SILENCE, or a function from the request's body to one.
    Once they run out, it gives the one that is set as `otherwise`.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.abandoned, server.otherwise = threading.Event(), HANG_UP
        server.url, server.responses, server.requests = f"http://127.0.0.1:{server.server_port}/v1", [], []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
