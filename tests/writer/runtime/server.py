"""A loopback OpenAI-compatible server that gives scripted responses."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

HANG_UP = None


def completion(text, finish_reason="stop"):
    return 200, {"choices": [{"message": {"content": text}, "finish_reason": finish_reason}]}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers, body))
        if (response := self.server.responses.pop(0)) is HANG_UP:
            return
        status, payload = response
        self.send_response(status)
        self.end_headers()
        self.wfile.write(payload if isinstance(payload, bytes) else json.dumps(payload).encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def endpoint_server():
    """Yield a server with a `url`, a list of `responses` to fill, and the `requests` that it got."""
    with HTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.url, server.responses, server.requests = f"http://127.0.0.1:{server.server_port}/v1", [], []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
