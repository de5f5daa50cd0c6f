"""HTTP on loopback, for the model and for the example hosts."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass(frozen=True, kw_only=True)
class Request:
    host: str
    path: str
    headers: str
    body: bytes

    def __bytes__(self) -> bytes:
        return f"{self.path}\n{self.headers}".encode() + self.body


def serve(port: int, answer: Callable[[Request], tuple[str, bytes]]) -> list[Request]:
    """`answer` gives a content type and a body. The list that is returned grows with each request."""
    received: list[Request] = []

    class Handler(BaseHTTPRequestHandler):
        def respond(self) -> None:
            host = self.headers.get("host", "")
            request = Request(host=host, path=self.path, headers=str(self.headers), body=self.read_body())
            received.append(request)
            content_type, body = answer(request)
            self.send_response(200)
            self.send_header("content-type", content_type)
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else body)

        do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = respond

        def read_body(self) -> bytes:
            if self.headers.get("transfer-encoding") != "chunked":
                return self.rfile.read(int(self.headers.get("content-length", 0)))
            chunks = []
            while size := int(self.rfile.readline(), 16):
                chunks.append(self.rfile.read(size))
                self.rfile.readline()
            self.rfile.readline()
            return b"".join(chunks)

        def log_message(self, *_: object) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return received
