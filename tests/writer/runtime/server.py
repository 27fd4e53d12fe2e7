"""A loopback OpenAI-compatible server that gives scripted responses."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HANG_UP = None
SILENCE = "silence"  # Until the client hangs up.


def completion(text, finish_reason="stop", **more):
    return 200, {"choices": [{"message": {"content": text} | more, "finish_reason": finish_reason}]}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers, body))
        response = self.server.responses.pop(0)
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
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.abandoned = threading.Event()
        server.url, server.responses, server.requests = f"http://127.0.0.1:{server.server_port}/v1", [], []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
