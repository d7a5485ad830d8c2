"""A small internet for the page reader. Names resolve from a table, and every request lands on this loopback server."""

import httpx

from sources.web.pages import Reader
from tests.fakes.server import FakeServer, Response

PUBLIC = "93.184.216.34"  # Only ever a label: nothing connects to it.


class FakeWeb(FakeServer):
    """`pages` maps "host/path" to a Response. `dialled` has each address that the reader chose to connect to."""

    def __init__(self):
        super().__init__()
        self.pages, self.names, self.looked_up, self.dialled, self.tls_names = {}, {}, [], [], []

    def article(self, where, title, text):
        page = f"<html><head><title>{title}</title></head><body><nav><a href='/'>Site menu</a></nav>"
        page += (
            f"<article><h1>{title}</h1><p>{text}</p><p>{'More on this follows soon. ' * 12}</p></article></body></html>"
        )
        self.pages[where] = Response(page, headers={"Content-Type": "text/html; charset=utf-8"})

    def redirect(self, where, target):
        self.pages[where] = Response(status=302, headers={"Location": target})

    def handle(self, request):
        return self.pages.get(request.headers["Host"] + request.path, Response(status=404))

    def reader(self):
        return Reader(self._resolve, _ToLoopback(self))

    def _resolve(self, host):
        self.looked_up.append(host)
        found = self.names.get(host, [PUBLIC])
        return found() if callable(found) else found


class _ToLoopback(httpx.HTTPTransport):
    def __init__(self, web):
        super().__init__(verify=False)
        self.web = web

    def handle_request(self, request):
        self.web.dialled.append(request.url.host)
        self.web.tls_names.append(request.extensions["sni_hostname"])
        request.url = httpx.URL(self.web.url).copy_with(raw_path=request.url.raw_path)
        return super().handle_request(request)
