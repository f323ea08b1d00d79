"""Read a report as a person would."""

from html.parser import HTMLParser


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.pieces = [], set(), []
        self.verdict = []
        self.feed(html)
        self.text = " ".join("".join(self.pieces).split())
        self.findings = " ".join("".join(self.verdict).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.pieces.append(data)
        if self.tags.count("section") == 1:
            self.verdict.append(data)
