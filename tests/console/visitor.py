"""Someone who uses the console over HTTP, with no browser."""

import ssl

import httpx
from lxml import html


class Visitor(httpx.Client):
    def __init__(self, coordinator, token=None):
        trusted = ssl.create_default_context(cadata=coordinator.folder.authority().decode())
        super().__init__(base_url=coordinator.parts.console_url, verify=trusted, timeout=120)
        coordinator.callback(self.close)
        self.proof = ""
        if token:
            assert self.post("/sign-in", data={"token": token}).status_code == 303
            self.proof = self.page("/").xpath("string(//input[@name='proof']/@value)")

    def page(self, path):
        return html.fromstring(self.get(path).raise_for_status().text)

    def send_form(self, path, fields=None, **options):
        return self.post(path, data={"proof": self.proof, **(fields or {})}, **options)
