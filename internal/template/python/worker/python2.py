"""Tells the errors that code written for Python 2 gives under Python 3."""

from __future__ import annotations

import re

# Each pattern fits the error's text, or for a syntax error the line of code.
REMEDIES = {
    r"attribute '(iter|view)(items|keys|values)'": "use items(), keys() or values()",
    r"attribute 'has_key'": "use KEY in DICT",
    r"name 'xrange' is not": "use range()",
    r"name '(unicode|basestring|unichr|long)' is not": "use str, chr() or int",
    r"name 'reduce' is not": "use functools.reduce()",
    r"name '(cmp|file|execfile|raw_input|StandardError)' is not": "that name is gone",
    r"module named '(c?StringIO)'": "use io.StringIO or io.BytesIO",
    r"module named '(urlparse|urllib2)'|'urllib' has no attribute": "use urllib.parse",
    r"'string' has no attribute '(letters|lowercase|uppercase)'": "put ascii_ before the name",
    r"'base64' has no attribute '(en|de)codestring'": "use b64encode() or b64decode()",
    r"must be encoded before hashing|bytes-like object is required, not 'str'": "call encode() on the text",
    r"'str' object has no attribute 'decode'|is not a text encoding": "text and bytes are now separate types",
    r"'(dict_keys|dict_values|dict_items|map|filter|zip)' (object is not subscriptable|has no len|and ')": (
        "put list() around it"
    ),
    r"Missing parentheses in call to '(print|exec)'|^\s*print\s+[^\s(=]": "put parentheses around what follows",
    r"^\s*except\s+[\w.]+\s*,|multiple exception types must be parenthesized": "write except ERROR as NAME",
    r"^\s*raise\s+[\w.]+\s*,": "write raise ERROR(MESSAGE)",
    r"leading zeros in decimal integer": "write octal numbers with 0o",
}


def hint(text: str) -> str:
    """Returns what to add to an error's message, which is nothing for an ordinary mistake."""
    for pattern, remedy in REMEDIES.items():
        if re.search(pattern, text, re.MULTILINE):
            return f"; this looks like Python 2, and templates run under Python 3: {remedy}"
    return ""


def unmasked(error: BaseException) -> BaseException:
    """Returns the error that a handler was about to report when it read e.message, as Marketplace's common.py does."""
    while (handled := error.__context__) is not None and isinstance(error, AttributeError):
        if str(error) != f"'{type(handled).__name__}' object has no attribute 'message'":
            break
        error = handled
    return error
