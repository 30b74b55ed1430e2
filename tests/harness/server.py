"""The HTTP side of the scripted model."""

import json
import select
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


class Exchange(BaseHTTPRequestHandler):
    """One request, and the means to answer it."""

    def do_POST(self):
        self.body = self.rfile.read(int(self.headers.get("content-length", 0)))
        if urlsplit(self.path).path == self.server.api_path:
            self.server.answer(self)
        else:
            self.send_json(404, {})

    def send_json(self, status, body, headers=None):
        self._send_head(status, {"content-type": "application/json"} | (headers or {}))
        self.wfile.write(json.dumps(body).encode())

    def start_stream(self):
        self._send_head(200, {"content-type": "text/event-stream"})

    def send_events(self, events):
        lines = (f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
        self.wfile.write("".join(lines).encode())

    def has_hung_up(self):
        # The request was read in full, so the only thing left to read is the end of the connection.
        return bool(select.select([self.connection], [], [], 0)[0])

    def _send_head(self, status, headers):
        self.send_response(status)
        for name, value in (headers | {"connection": "close"}).items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, api_path, answer):
        super().__init__(("127.0.0.1", 0), Exchange)
        self.api_path = api_path
        self.answer = answer
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()
