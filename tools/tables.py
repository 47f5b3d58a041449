"""A MkDocs hook that makes tables read as they do on GitHub."""

import re


def on_page_content(html: str, **_: object) -> str:
    """In a table, a bar in code needs a backslash. GitHub drops that, and Python-Markdown would print it."""
    return re.sub(r"(?s)<table>.*?</table>", lambda table: table[0].replace("\\|", "|"), html)
