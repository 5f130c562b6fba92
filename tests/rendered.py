"""What a reader gets from the HTML that a forge makes of Markdown."""

from html.parser import HTMLParser

import cmarkgfm
from cmarkgfm.cmark import Options


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.comments = [], [], []
        self.text = self.outside_code = ""
        self._code_depth = 0
        self.feed(html)

    @classmethod
    def of(cls, markdown):
        """Rendered by GitHub's parser, with raw HTML let through so that it would be seen."""
        options = Options.CMARK_OPT_UNSAFE | Options.CMARK_OPT_FOOTNOTES
        return cls(cmarkgfm.github_flavored_markdown_to_html(markdown, options))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self._code_depth += tag == "code"
        self.links += [value for name, value in attributes if name in ("href", "src")]

    def handle_endtag(self, tag):
        self._code_depth -= tag == "code"

    def handle_comment(self, data):
        self.comments.append(data)

    def handle_data(self, data):
        self.text += data
        self.outside_code += " " if self._code_depth else data
